// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/segments.h"

#include "timeline/model/effort.h"
#include "timeline/model/spans.h"
#include "timeline/model/states.h"

/* Stands for any task that the trace does not have. */
#define UNSEEN_SERIAL UINT64_MAX

static void change_owner(struct model *model, struct thread_node *thread, struct span_node *owner)
{
	if (owner == thread->owner)
		return;
	effort__leave(thread->owner, thread, thread->thread.segment.start);
	effort__enter(owner, thread, &thread->thread.segment);
	if (owner)
		owner->users++;
	spans__put_owner(model, thread->owner);
	thread->owner = owner;
}

void segments__switch(struct model *model, struct thread_node *thread, struct segment next)
{
	struct span_node *node = segments__innermost(thread);
	struct segment *present = &thread->thread.segment, ended;

	next.thread = &thread->thread;
	next.span = node ? &node->span : NULL;
	if (next.span == present->span && !next.is_resumed)
		return;
	/* The program may have chosen the time. */
	next.start = present->end = MAX(MIN(next.start, model->now), present->start);
	next.is_resumed |= node && node->span.track && node->span.start < next.start &&
			   (!present->span || present->span->track != node->span.track);
	ended = *present;
	*present = next;
	if (model->is_in_range)
		notify(&model->observers, segment, &ended);
	if (thread->is_spinning)
		states__set_sync(model, thread, NULL, false);
	change_owner(model, thread, !node || node == thread->taken_up ? node : node->owner);
}

static void lay_down(struct thread_node *thread, s64 time)
{
	if (thread->taken_up) {
		thread->taken_up->taker = NULL;
		thread->taken_up->suspended_at = time;
	}
	thread->taken_up = NULL;
	thread->taken_up_serial = 0;
}

void segments__suspend(struct model *model, struct thread_node *thread, s64 time)
{
	lay_down(thread, time);
	segments__switch(model, thread, (struct segment){ .start = time });
}

void segments__resume(struct model *model, struct thread_node *thread, struct span_node *task,
		      struct segment segment)
{
	if (task && task->taker && task->taker != thread)
		segments__suspend(model, task->taker, segment.start);
	lay_down(thread, segment.start);
	thread->taken_up = task;
	thread->taken_up_serial = task ? task->span.serial : UNSEEN_SERIAL;
	if (task) {
		task->taker = thread;
		segment.suspended_at = task->suspended_at;
	}
	segment.is_resumed = task;
	segments__switch(model, thread, segment);
}
