// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/tasks.h"

#include "timeline/model/segments.h"
#include "timeline/model/span_life.h"
#include "timeline/model/totals.h"

#define MAX_TASK_DEPTH 65536
#define MAX_SEARCH 256
#define STEPS_PER_TRACK 8 /* each is a miss in the cache */

static inline void set_top(struct task_stack *stack, struct span_node *top, u64 hidden)
{
	stack->top = top;
	stack->hidden = hidden;
	if (likely(!stack->track))
		container_of(stack, struct thread_node, own_stack)->thread.task =
			top ? &top->span : NULL;
}

void tasks__begin(struct model *model, const struct span_edge *edge)
{
	struct task_stack *stack = edge->thread->stack;
	u32 depth = stack->top ? stack->top->span.depth + 1 : 0;
	struct span_node *node;

	if (unlikely(depth >= MAX_TASK_DEPTH ||
		     !has_room(model->spans, edge->thread->process, (size_t)2 * MAX_OPEN_SPANS))) {
		model__note(model, ANOMALY_TOO_DEEP);
		stack->hidden++;
		return;
	}
	node = open_span(model, edge);
	node->span.depth = depth;
	node->span.parent = stack->top ? &stack->top->span : NULL;
	node->next = stack->top;
	node->hidden_below = stack->hidden;
	node->taken_up_serial = edge->thread->taken_up_serial;
	if (unlikely(node->has_ids || edge->thread->owner))
		span_life__find_owner(model, node, edge->thread->owner);
	set_top(stack, node, 0);
	if (likely(stack->user))
		segments__update(model, stack->user, edge->time);
	show_span(model, node);
	if (unlikely(node->has_ids))
		links__begin_span(model, node);
}

static inline void add_child_time(struct span_node *parent, s64 ns)
{
	if (parent && ns > 0)
		parent->span.children_ns = MIN(parent->span.children_ns + ns, TIME_MAX);
}

static inline __attribute__((always_inline)) void pop_task(struct model *model,
							   struct task_stack *stack, s64 time)
{
	struct span_node *node = stack->top, *parent = node->next;

	add_child_time(parent, time - node->span.start);
	set_top(stack, parent, node->hidden_below);
	if (likely(stack->user))
		segments__update(model, stack->user, time);
	close_span(model, node, time);
}

void tasks__begin_call(struct model *model, const struct span_edge *edge, struct call_frame frame)
{
	struct thread_node *thread = edge->thread;
	struct task_stack *stack = &thread->own_stack, *current = thread->stack;
	const struct span_node *below = stack->top;

	thread->stack = stack;
	tasks__begin(model, edge);
	thread->stack = current;
	segments__update(model, thread, edge->time);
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

static void pop_ended_calls(struct model *model, struct task_stack *stack, s64 time)
{
	while (stack->top && stack->top->is_call && stack->top != stack->call) {
		stack->top->hidden_below += stack->hidden;
		pop_task(model, stack, time);
	}
}

/* Where a call and an ITT task overlap, the task keeps its times and the call is cut with it. */
void tasks__end_call(struct model *model, struct task_stack *stack, s64 time, u32 cut)
{
	struct span_node *node = stack->call;

	node->span.cut |= node == stack->top ? cut : CUT_END;
	stack->call = node->outer_call;
	stack->call_count--;
	pop_ended_calls(model, stack, time);
}

/*
 * An end names no task, but may come from another coroutine than the top one's begin. It may also
 * name another domain, which is allowed; but two ends that swap their domains have crossed.
 */
static void check_for_crossing(struct model *model, const struct span_edge *end)
{
	struct task_stack *stack = end->thread->stack;
	struct span_node *top = stack->top, *meant = top;

	if (top->taken_up_serial == end->thread->taken_up_serial) {
		if (top->owed_domain == end->domain) {
			model__note(model, ANOMALY_CROSSED);
			top->span.cut |= CUT_END;
		} else if (top->next && top->next->domain == end->domain) {
			top->next->owed_domain = top->domain;
		}
		return;
	}
	for (int seen = 0; meant && seen < MAX_SEARCH; meant = meant->next, seen++) {
		if (meant->taken_up_serial == end->thread->taken_up_serial) {
			model__note(model, ANOMALY_CROSSED);
			top->span.cut |= CUT_END;
			meant->span.cut |= CUT_END;
			return;
		}
	}
}

void tasks__end(struct model *model, const struct span_edge *edge)
{
	struct thread_node *thread = edge->thread;
	struct task_stack *stack = thread->stack;

	while (unlikely(stack->call) && stack->call == stack->top && !stack->hidden &&
	       (stack->top->span.depth >= stack->call_count || stack->top->hidden_below))
		tasks__end_call(model, stack, thread->last_event_time, CUT_END);
	if (unlikely(stack->hidden)) {
		stack->hidden--;
	} else if (unlikely(!stack->top || stack->top->is_call)) {
		model__note(model, ANOMALY_STRAY_END);
	} else {
		if (unlikely((edge->domain && stack->top->domain &&
			      edge->domain != stack->top->domain) ||
			     stack->top->taken_up_serial != thread->taken_up_serial))
			check_for_crossing(model, edge);
		stack->top->has_own_time |= edge->has_own_time;
		pop_task(model, stack, edge->time);
		if (unlikely(stack->top && stack->top->is_call))
			pop_ended_calls(model, stack, thread->last_event_time);
	}
}

inline bool tasks__leave_no_trace(const struct model *model, const struct thread_node *thread,
				  u32 depth)
{
	const struct span_node *top = thread->stack->top;

	if (top && (top->has_own_time || top->span.depth + depth >= MAX_TASK_DEPTH))
		return false;
	return (thread->thread.state == STATE_RUNNING || thread->thread.state == STATE_UNKNOWN) &&
	       !thread->stack->track && !thread->owner && !thread->taken_up_serial &&
	       !thread->is_spinning && model->spans->open_count + depth < MAX_OPEN_SPANS;
}

bool tasks__add_leaf(struct model *model, struct thread_node *thread, const struct label *label,
		     s64 start, s64 end)
{
	struct span_node *parent = thread->stack->top, *node;

	if (!tasks__leave_no_trace(model, thread, 1))
		return false;
	node = open_span(model, &(struct span_edge){ thread, label, SPAN_TASK, .time = start });
	if (parent) {
		node->span.depth = parent->span.depth + 1;
		node->span.parent = &parent->span;
	}
	show_span(model, node);
	model->now = MAX(model->now, end);
	thread->last_event_time = thread->thread.segment.start = end;
	add_child_time(parent, end - node->span.start);
	close_span(model, node, end);
	return true;
}

static void cut_stack(struct model *model, struct task_stack *stack, s64 time)
{
	while (stack->top) {
		stack->top->span.cut |= CUT_END;
		pop_task(model, stack, time);
	}
	stack->hidden = 0;
	stack->call = NULL;
	stack->call_count = 0;
}

void tasks__cut(struct model *model, struct thread_node *thread, s64 time)
{
	cut_stack(model, &thread->own_stack, time);
	if (thread->taken_up_serial)
		segments__suspend(model, thread, time);
}

void tasks__leave_track(struct model *model, struct thread_node *thread, s64 time)
{
	if (likely(!thread->stack->track))
		return;
	if (thread->stack->user == thread)
		thread->stack->user = NULL;
	thread->stack = &thread->own_stack;
	segments__update(model, thread, time);
}

void tasks__enter_track(struct model *model, struct thread_node *thread, struct track_node *track,
			s64 time)
{
	struct thread_node *former = track->stack.user;

	if (thread->stack == &track->stack && former == thread)
		return;
	tasks__leave_track(model, thread, time);
	thread->stack = &track->stack;
	track->stack.user = thread;
	if (former)
		segments__update(model, former, time);
	segments__update(model, thread, time);
}

void tasks__cut_track(struct model *model, struct thread_node *thread, s64 time)
{
	cut_stack(model, thread->stack, time);
}

void tasks__cut_tracks(struct model *model, struct thread_node *thread, s64 time)
{
	for (struct track_node *track = thread->process->tracks; track; track = track->next) {
		model->budget.program_steps += STEPS_PER_TRACK;
		if (&track->stack == thread->stack ||
		    (track->stack.top && track->stack.top->thread == thread))
			cut_stack(model, &track->stack, time);
	}
}

void tasks__cut_all_tracks(struct model *model, struct process_node *process, s64 time)
{
	for (struct track_node *track = process->tracks; track; track = track->next) {
		model->budget.steps += STEPS_PER_TRACK;
		cut_stack(model, &track->stack, time);
	}
}
