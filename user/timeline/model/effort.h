/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The split of an overlapped task, which has no thread of its own. Its time is that of whichever
 * thread works on it or on a descendant; of several at once, the one that came first.
 */
#pragma once

#include "timeline/model/nodes.h"

/* Both go for the task and for those that it descends from. `owner` may be NULL. */
void effort__enter(struct span_node *owner, struct thread_node *thread,
		   const struct segment *segment);
void effort__leave(struct span_node *owner, struct thread_node *thread, s64 time);

/* For a task with an `effort`. */
void effort__split(const struct span_node *task, s64 end, struct reading *split);
/* The task's start has been moved up. */
void effort__restart(struct span_node *task);
void effort__free(struct effort *effort);
