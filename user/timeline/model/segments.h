/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Which span each thread works on. That is its innermost task, unless it has taken up an overlapped
 * one since that began. So its time is never the own work of two spans.
 */
#pragma once

#include "timeline/model/nodes.h"

/* Ends the present segment, and begins `next`. */
void segments__switch(struct model *model, struct thread_node *thread, struct segment next);

/*
 * The thread takes up an overlapped task, which is NULL if the trace does not have it. The caller
 * gives the segment's start, and what it knows of `ready` and `waker`.
 */
void segments__resume(struct model *model, struct thread_node *thread, struct span_node *task,
		      struct segment segment);
void segments__suspend(struct model *model, struct thread_node *thread, s64 time);

static inline struct span_node *segments__innermost(const struct thread_node *thread)
{
	struct span_node *top = thread->stack->top;

	/* With times of its own, a track is a device and no fiber. */
	if (unlikely(thread->stack->track) &&
	    (!top || top->has_own_time || thread->stack->user != thread))
		top = thread->own_stack.top;
	return likely(top && top->taken_up_serial == thread->taken_up_serial) ? top
									      : thread->taken_up;
}

/* For when the thread's innermost task has changed. */
static inline void segments__update(struct model *model, struct thread_node *thread, s64 time)
{
	struct span_node *node = segments__innermost(thread);
	struct segment *present = &thread->thread.segment;

	if (unlikely(model->shows_segments || thread->owner || thread->is_spinning ||
		     (node && node->owner))) {
		segments__switch(model, thread, (struct segment){ .start = time });
	} else {
		present->span = node ? &node->span : NULL;
		present->start = time;
	}
}
