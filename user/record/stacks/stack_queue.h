/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Raw stacks on their way from BPF's ring to the unwinder, which can be away for a long time
 * reading symbols. A thread moves them to the heap, so that memory is taken only for that long.
 */
#pragma once

#include "util/base.h"

struct raw_stack;
struct stack_queue;

/* Returns 0 or a negative errno. The ring's descriptor stays the caller's. */
int stack_queue__new(int ring_fd, struct stack_queue **result);
void stack_queue__free(struct stack_queue *queue);

/*
 * Waits some milliseconds at most, and passes on what has come. No stack from before `*until` will
 * follow. Returns false once the queue has been closed and those were the last.
 */
bool stack_queue__read(struct stack_queue *queue,
		       void (*take)(void *context, const struct raw_stack *stack), void *context,
		       u64 *until);
/* What is in the ring by now can still be read. */
void stack_queue__close(struct stack_queue *queue);
