/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Opens, shows and closes a span of any kind. It is private to spans.c, tasks.c and pairing.c, and
 * inline since it runs for each event.
 */
#pragma once

#include "timeline/model/links.h"
#include "timeline/model/names.h"
#include "timeline/model/spans.h"
#include "util/map.h"

#define MAX_OPEN_SPANS 262144
/* When others have used up the common limit: what a process may still have, and all together. */
#define RESERVED_SPANS 1024
#define MAX_SPANS_WITH_RESERVES ((size_t)3 * MAX_OPEN_SPANS)

struct spans {
	struct span_node *free;
	struct map open_by_key; /* for pairing.c */
	size_t open_count;
	size_t argument_bytes;
};

/* Sets the overlapped task that the span descends from: by its parent's id, or else `inherited`. */
void span_life__find_owner(struct model *model, struct span_node *node,
			   struct span_node *inherited);
void span_life__move_start(struct span_node *node, s64 start);
void span_life__split(const struct span_node *node, s64 end, struct reading *split);
/* The rest of close_span(), for one that did not lie within one stretch of its thread. */
void span_life__close_with_split(struct model *model, struct span_node *node);
/* Frees what a span that has ended still holds, and the span unless it is some other's owner. */
void span_life__release(struct model *model, struct span_node *node);

static inline bool has_room(const struct spans *spans, const struct process_node *process,
			    size_t limit)
{
	return spans->open_count < limit || (process->open_count < RESERVED_SPANS &&
					     spans->open_count < MAX_SPANS_WITH_RESERVES);
}

/* Those of later kinds have no id of the program's choosing. */
static inline bool has_ids(const struct span_edge *edge)
{
	return unlikely(!entity_id_is_null(&edge->id) || !entity_id_is_null(&edge->parent_id)) &&
	       edge->kind <= SPAN_FRAME;
}

/* A free node has no reading, reason_ns, settled split, owner, effort, taker or users. */
static inline __attribute__((always_inline)) struct span_node *
open_span(struct model *model, const struct span_edge *edge)
{
	struct spans *spans = model->spans;
	struct span_node *node = spans->free;
	struct span *span;

	if (likely(node))
		spans->free = node->next;
	else
		node = xcalloc(1, sizeof(*node));
	spans->open_count++;
	span = &node->span;
	span->label = edge->label;
	span->kind = edge->kind;
	span->depth = 0;
	span->parent = NULL;
	span->thread = span->ender = &edge->thread->thread;
	span->track = edge->thread->stack->track;
	span->id = edge->id;
	span->parent_id = edge->parent_id;
	span->start = edge->time;
	span->serial = ++model->last_serial;
	span->stands_for_group = span->is_process = false;
	span->observer_data = 0;
	span->cut = edge->cut;
	span->children_ns = 0;
	span->arguments = NULL;
	node->thread = edge->thread;
	node->process = edge->thread->process;
	node->process->open_count++;
	node->path = NULL;
	node->argument_count = 0;
	node->domain = edge->domain;
	node->owed_domain = 0;
	node->is_selected = label__is_selected(model, edge->label) && node->process->is_selected;
	node->has_ids = has_ids(edge);
	node->is_shown = false;
	node->is_call = false;
	node->has_ended = false;
	node->has_own_time = edge->has_own_time;
	node->is_threadless = span->track;
	return node;
}

static inline void show_span(struct model *model, struct span_node *node)
{
	if (unlikely(!model->is_in_range))
		return;
	if (unlikely(node->span.start < model->range_start))
		span_life__move_start(node, model->range_start);
	node->is_shown = node->is_selected;
	model->has_shown_span |= node->is_shown;
	if (node->is_shown)
		notify(&model->of_begins, span_begin, &node->span);
}

/* The span's split has been set. */
static inline void show_end(struct model *model, struct span_node *node)
{
	if (node->is_shown)
		notify(&model->of_ends, span_end, &node->span);
	model->spans->open_count--;
	node->process->open_count--;
	if (unlikely(node->has_ids))
		links__end_span(model, node);
}

static inline __attribute__((always_inline)) void close_span(struct model *model,
							     struct span_node *node, s64 end)
{
	const struct stretch *present = &node->thread->thread.stretch;
	struct span *span = &node->span;

	span->end = MAX(end, span->start);
	span->children_ns = MIN(span->children_ns, span->end - span->start);
	memset(span->state_ns, 0, sizeof(span->state_ns));
	if (unlikely(span->kind != SPAN_TASK || node->reading || node->has_own_time ||
		     node->is_threadless || span->start < present->start)) {
		span_life__close_with_split(model, node);
		return;
	}
	span->state_ns[present->state] = span->end - span->start;
	span->reason = present->reason;
	show_end(model, node);
	if (unlikely(span->arguments || node->owner)) {
		span_life__release(model, node);
	} else {
		node->next = model->spans->free;
		model->spans->free = node;
	}
}

/* These need not end, so observers learn of one only when it does. */
static inline bool is_tentative(enum span_kind kind)
{
	return kind == SPAN_EVENT || kind == SPAN_MARK || kind == SPAN_SYNC_HOLD ||
	       kind == SPAN_PHASE;
}
