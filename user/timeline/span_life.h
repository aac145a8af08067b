/* SPDX-License-Identifier: BSD-3-Clause */
/* Opens, shows and closes a span of any kind. Inline, since it runs for each event. */
#pragma once

#include "timeline/internal.h"

/* When others have used up the common limit: what a process may still have, and all together. */
#define RESERVED_SPANS 1024
#define MAX_SPANS_WITH_RESERVES ((size_t)3 * MAX_OPEN_SPANS)

/* For a span whose times the program chose. What the thread will do after now is not known. */
void timeline__attribute_own_times(const struct timeline *timeline, struct span_node *node);
void spans__free_arguments(struct spans *spans, struct span_node *node);

static inline void read_states(const struct thread_node *thread, s64 time,
			       s64 totals[THREAD_STATES])
{
	state_log__read(&thread->states, thread->thread.state, time, totals);
}

static inline bool has_room(const struct spans *spans, const struct process_node *process,
			    size_t limit)
{
	return spans->open_count < limit || (process->open_count < RESERVED_SPANS &&
					     spans->open_count < MAX_SPANS_WITH_RESERVES);
}

static inline struct span_node *open_span(struct timeline *timeline, const struct span_edge *edge)
{
	struct span_node *node = timeline->spans.free;
	struct span *span;

	if (likely(node))
		timeline->spans.free = node->next;
	else
		node = xmalloc(sizeof(*node));
	timeline->spans.open_count++;
	span = &node->span;
	span->label = &edge->label->label;
	span->kind = edge->kind;
	span->depth = 0;
	span->parent = NULL;
	span->thread = &edge->thread->thread;
	span->track = edge->thread->stack->track;
	span->id = edge->id;
	span->parent_id = edge->parent_id;
	span->start = edge->time;
	span->serial = ++timeline->spans.last_serial;
	span->observer_data = 0;
	span->cut = timeline->spans.cut_of_new;
	span->children_ns = 0;
	span->arguments = NULL;
	read_states(edge->thread, edge->time, span->state_ns);
	node->thread = edge->thread;
	node->process = edge->thread->process;
	node->process->open_count++;
	node->argument_count = 0;
	node->is_selected = edge->label->is_selected && edge->thread->process->is_selected;
	node->is_shown = false;
	node->is_call = false;
	node->has_own_time = edge->has_own_time;
	node->is_threadless = span->track;
	return node;
}

static inline void show_span(struct timeline *timeline, struct span_node *node)
{
	if (unlikely(!timeline->is_in_range))
		return;
	if (unlikely(node->span.start < timeline->range_start)) {
		node->span.start = timeline->range_start;
		node->span.cut |= CUT_START;
		node->span.children_ns = 0;
		read_states(node->thread, node->span.start, node->span.state_ns);
	}
	node->is_shown = node->is_selected;
	if (node->is_shown && timeline->observer.span_begin)
		timeline->observer.span_begin(timeline->observer.context, &node->span);
}

static inline void close_span(struct timeline *timeline, struct span_node *node, s64 end)
{
	struct span *span = &node->span;
	s64 totals[THREAD_STATES];

	span->end = MAX(end, span->start);
	span->children_ns = MIN(span->children_ns, span->end - span->start);
	if (unlikely(node->has_own_time || node->is_threadless)) {
		timeline__attribute_own_times(timeline, node);
	} else {
		read_states(node->thread, span->end, totals);
		for (int state = 0; state < THREAD_STATES; state++)
			span->state_ns[state] = totals[state] - span->state_ns[state];
	}
	if (node->is_shown && timeline->observer.span_end)
		timeline->observer.span_end(timeline->observer.context, span);
	if (unlikely(span->arguments))
		spans__free_arguments(&timeline->spans, node);
	node->next = timeline->spans.free;
	timeline->spans.free = node;
	timeline->spans.open_count--;
	node->process->open_count--;
}

/* These need not end, so the observer learns of one only when it does. */
static inline bool is_tentative(enum span_kind kind)
{
	return kind == SPAN_EVENT || kind == SPAN_MARK || kind == SPAN_SYNC_HOLD;
}
