// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/span_life.h"

#define MAX_TASK_DEPTH 65536
#define STEPS_PER_TRACK 8 /* each is a miss in the cache */

static inline void set_top(struct task_stack *stack, struct span_node *top, u64 hidden)
{
	stack->top = top;
	stack->hidden = hidden;
	if (likely(!stack->track))
		container_of(stack, struct thread_node, own_stack)->thread.task =
			top ? &top->span : NULL;
}

void timeline__begin_task(struct timeline *timeline, const struct span_edge *edge)
{
	struct task_stack *stack = edge->thread->stack;
	u32 depth = stack->top ? stack->top->span.depth + 1 : 0;
	struct span_node *node;

	if (unlikely(depth >= MAX_TASK_DEPTH || !has_room(&timeline->spans, edge->thread->process,
							  (size_t)2 * MAX_OPEN_SPANS))) {
		timeline->summary.anomalies[ANOMALY_TOO_DEEP]++;
		stack->hidden++;
		return;
	}
	node = open_span(timeline, edge);
	node->span.depth = depth;
	node->span.parent = stack->top ? &stack->top->span : NULL;
	node->next = stack->top;
	node->hidden_below = stack->hidden;
	set_top(stack, node, 0);
	show_span(timeline, node);
}

static inline void pop_task(struct timeline *timeline, struct task_stack *stack, s64 time)
{
	struct span_node *node = stack->top, *parent = node->next;

	if (parent && time > node->span.start)
		parent->span.children_ns =
			MIN(parent->span.children_ns + (time - node->span.start), TIME_MAX);
	set_top(stack, parent, node->hidden_below);
	close_span(timeline, node, time);
}

void timeline__begin_call(struct timeline *timeline, const struct span_edge *edge,
			  struct call_frame frame)
{
	struct thread_node *thread = edge->thread;
	struct task_stack *stack = &thread->own_stack, *current = thread->stack;
	const struct span_node *below = stack->top;

	thread->stack = stack;
	timeline__begin_task(timeline, edge);
	thread->stack = current;
	if (stack->top == below) {
		stack->hidden--; /* too deep, and no ITT end will come for it */
		return;
	}
	stack->top->is_call = true;
	stack->top->frame = frame;
	stack->top->outer_call = stack->call;
	stack->call = stack->top;
	stack->call_count++;
}

static void pop_ended_calls(struct timeline *timeline, struct task_stack *stack, s64 time)
{
	while (stack->top && stack->top->is_call && stack->top != stack->call) {
		stack->top->hidden_below += stack->hidden;
		pop_task(timeline, stack, time);
	}
}

/* Where a call and an ITT task overlap, the task keeps its times and the call is cut with it. */
void timeline__end_call(struct timeline *timeline, struct task_stack *stack, s64 time, u32 cut)
{
	struct span_node *node = stack->call;

	node->span.cut |= node == stack->top ? cut : CUT_END;
	stack->call = node->outer_call;
	stack->call_count--;
	pop_ended_calls(timeline, stack, time);
}

void timeline__end_task(struct timeline *timeline, struct thread_node *thread, s64 time,
			bool has_own_time)
{
	struct task_stack *stack = thread->stack;

	while (unlikely(stack->call) && stack->call == stack->top && !stack->hidden &&
	       (stack->top->span.depth >= stack->call_count || stack->top->hidden_below))
		timeline__end_call(timeline, stack, thread->last_event_time, CUT_END);
	if (unlikely(stack->hidden)) {
		stack->hidden--;
	} else if (unlikely(!stack->top || stack->top->is_call)) {
		timeline->summary.anomalies[ANOMALY_STRAY_END]++;
	} else {
		stack->top->has_own_time |= has_own_time;
		pop_task(timeline, stack, time);
		if (unlikely(stack->top && stack->top->is_call))
			pop_ended_calls(timeline, stack, thread->last_event_time);
	}
}

static void cut_stack(struct timeline *timeline, struct task_stack *stack, s64 time)
{
	while (stack->top) {
		stack->top->span.cut |= CUT_END;
		pop_task(timeline, stack, time);
	}
	stack->hidden = 0;
	stack->call = NULL;
	stack->call_count = 0;
}

void timeline__cut_tasks(struct timeline *timeline, struct thread_node *thread, s64 time)
{
	cut_stack(timeline, &thread->own_stack, time);
}

void timeline__cut_track(struct timeline *timeline, struct thread_node *thread, s64 time)
{
	cut_stack(timeline, thread->stack, time);
}

void timeline__cut_tracks(struct timeline *timeline, struct thread_node *thread, s64 time)
{
	for (struct track_node *track = thread->process->tracks; track; track = track->next) {
		timeline->budget.image_steps += STEPS_PER_TRACK;
		if (&track->stack == thread->stack ||
		    (track->stack.top && track->stack.top->thread == thread))
			cut_stack(timeline, &track->stack, time);
	}
}

void timeline__cut_all_tracks(struct timeline *timeline, struct process_node *process, s64 time)
{
	for (struct track_node *track = process->tracks; track; track = track->next) {
		timeline->budget.steps += STEPS_PER_TRACK;
		cut_stack(timeline, &track->stack, time);
	}
}
