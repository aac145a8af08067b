/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the teams of threads that share some work, and links a barrier's last to its leader. */
#pragma once

#include "timeline/model/nodes.h"

struct barriers *barriers__new(void);
void barriers__free(struct barriers *barriers);

void barriers__arrive(struct model *model, const struct thread *thread, u64 address, s64 time);
/*
 * The team has been at work since `start`, and is now all at the leader's barrier. Returns when the
 * first came there, or `start` if that is not known.
 */
s64 barriers__release(struct model *model, const struct thread_node *leader,
		      const struct label *label, s64 start, s64 end);

/* For a task that stands for a group. The team is done when that of the group's maker ends. */
void barriers__join_group(struct model *model, const struct span_node *task,
			  const struct thread *maker);
void barriers__leave_group(struct model *model, const struct span_node *task);
