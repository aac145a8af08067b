// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/pairing.h"

#include "timeline/model/barriers.h"
#include "timeline/model/points.h"
#include "timeline/model/segments.h"
#include "timeline/model/span_life.h"
#include "timeline/model/states.h"
#include "timeline/model/tasks.h"
#include "timeline/model/totals.h"

/* Some programs give many open spans one id, so a search among those is bounded. */
#define MAX_SEARCH 256
#define MAX_TENTATIVE_TWINS 32

/* The kinds whose ids the program chose share their keys, so that metadata finds any of them. */
static u64 key_of(const struct span_edge *edge)
{
	bool is_found_by_name = edge->kind == SPAN_EVENT || edge->kind == SPAN_MARK;
	u64 words[] = { edge->scope == SCOPE_THREAD ? (uintptr_t)edge->thread
						    : (uintptr_t)edge->thread->process,
			is_found_by_name ? (uintptr_t)edge->label : 0,
			edge->kind == SPAN_PHASE ? (uintptr_t)edge->label->domain : 0,
			edge->kind > SPAN_FRAME ? edge->kind : 0,
			edge->id.d1,
			edge->id.d2,
			edge->id.d3 };

	return hash_bytes(words, sizeof(words));
}

static void finish_span(struct model *model, struct span_node *node, s64 end)
{
	struct map *open = &model->spans->open_by_key;
	struct process_node *process = node->process;

	if (node->newer_twin)
		node->newer_twin->next = node->next;
	else if (node->next)
		map__put(open, node->key, node->next);
	else
		map__remove(open, node->key);
	if (node->next)
		node->next->newer_twin = node->newer_twin;
	*(node->older ? &node->older->newer : &process->oldest_span) = node->newer;
	*(node->newer ? &node->newer->older : &process->newest_span) = node->older;
	if (node->taker)
		segments__suspend(model, node->taker, end);
	if (node->span.kind == SPAN_SYNC_WAIT &&
	    node->thread->thread.stretch.sync == node->span.label)
		states__set_sync(model, node->thread, NULL, false);
	close_span(model, node, end);
}

/* A mark's text was held back with it. `taker` is NULL if it is shown as a marker. */
static void show_text(struct model *model, const struct span_node *node, const struct span *taker)
{
	const struct span *span = &node->span;
	const struct argument *text = span->arguments;

	if (span->kind == SPAN_MARK && text)
		points__show(model, &(struct point){ .kind = POINT_METADATA,
						     .time = span->start,
						     .thread = span->thread,
						     .track = span->track,
						     .label = names__label(
							     model, span->label->domain, text->key),
						     .scope = taker ? SCOPE_UNKNOWN : node->scope,
						     .value = text->value,
						     .span = taker });
}

static void show_as_marker(struct model *model, const struct span_node *node)
{
	const struct span *span = &node->span;

	points__show(model, &(struct point){ .kind = POINT_MARKER,
					     .time = span->start,
					     .thread = span->thread,
					     .track = span->track,
					     .label = span->label,
					     .scope = node->scope });
	show_text(model, node, NULL);
}

static void cut_span(struct model *model, struct span_node *node, s64 time)
{
	if (node->span.kind == SPAN_EVENT || node->span.kind == SPAN_MARK)
		show_as_marker(model, node);
	node->span.cut |= node->settled ? 0 : CUT_END;
	finish_span(model, node, node->settled ? node->span.end : time);
}

void pairing__cut(struct model *model, struct span_node *node)
{
	cut_span(model, node, model->now);
}

/* A program that never ends these would otherwise pile them up. */
static void limit_twins(struct model *model, struct span_node *node)
{
	for (int twins = 1; node->next; twins++) {
		node = node->next;
		if (twins == MAX_TENTATIVE_TWINS) {
			if (node->span.kind == SPAN_SYNC_HOLD)
				model__note(model, ANOMALY_TOO_MANY_OPEN);
			cut_span(model, node, model->now);
			return;
		}
	}
}

/* Ids hold across domains, but a frame belongs to its domain. */
static bool is_ended_by(const struct span_node *node, const struct span_edge *edge)
{
	return node->span.kind == edge->kind &&
	       (edge->kind != SPAN_FRAME || node->span.label->domain == edge->label->domain);
}

/* Of several with the edge's id: the latest that this thread began, or else the oldest. */
struct span_node *pairing__find_open(struct model *model, const struct span_edge *edge)
{
	struct span_node *node = map__get(&model->spans->open_by_key, key_of(edge));
	struct span_node *oldest = NULL;

	for (int seen = 0; node && seen < MAX_SEARCH; node = node->next, seen++) {
		if (!is_ended_by(node, edge))
			continue;
		if (node->thread == edge->thread)
			return node;
		oldest = node;
	}
	return oldest;
}

/* A frame's end with no id closes the domain's latest frame, whatever its id. */
static struct span_node *find_latest_frame(const struct span_edge *edge)
{
	struct span_node *node = edge->thread->process->newest_span;

	for (int seen = 0; node && seen < MAX_SEARCH; node = node->older, seen++)
		if (is_ended_by(node, edge))
			return node;
	return NULL;
}

static void end_open_span(struct model *model, struct span_node *node, const struct span_edge *edge)
{
	node->span.ender = &edge->thread->thread;
	node->is_threadless |= node->thread != edge->thread;
	node->has_own_time |= edge->has_own_time;
	if (is_tentative(edge->kind)) {
		show_span(model, node);
		show_text(model, node, &node->span);
	}
	if (edge->kind == SPAN_FRAME)
		barriers__release(model, node->thread, node->span.label, node->span.start,
				  edge->time);
	finish_span(model, node, edge->time);
}

struct span_node *pairing__begin(struct model *model, const struct span_edge *edge)
{
	bool is_single = edge->kind == SPAN_FRAME || edge->kind == SPAN_SYNC_WAIT ||
			 edge->kind == SPAN_PHASE;
	struct span_node *node = is_single ? pairing__find_open(model, edge) : NULL;
	struct process_node *process = edge->thread->process;

	/* These do not nest: a begin repeats the open one if it has an id, and else ends it. */
	if (node && !entity_id_is_null(&edge->id))
		return NULL;
	if (node)
		end_open_span(model, node, edge);
	if (!has_room(model->spans, process, MAX_OPEN_SPANS)) {
		model__note(model, ANOMALY_TOO_MANY_OPEN);
		if (!process->oldest_span)
			return NULL;
		cut_span(model, process->oldest_span, model->now);
	}
	node = open_span(model, edge);
	if (!node->is_threadless)
		node->reading = totals__new_reading(edge->thread, edge->time);
	if (edge->kind == SPAN_OVERLAPPED)
		span_life__find_owner(model, node, NULL);
	node->suspended_at = edge->time;
	node->key = key_of(edge);
	node->scope = edge->scope;
	node->newer_twin = NULL;
	node->next = map__put(&model->spans->open_by_key, node->key, node);
	if (node->next)
		node->next->newer_twin = node;
	node->newer = NULL;
	node->older = process->newest_span;
	*(node->older ? &node->older->newer : &process->oldest_span) = node;
	process->newest_span = node;
	if (is_tentative(edge->kind))
		limit_twins(model, node);
	else
		show_span(model, node);
	if (node->has_ids)
		links__begin_span(model, node);
	return node;
}

void pairing__end(struct model *model, const struct span_edge *edge)
{
	struct span_node *node = pairing__find_open(model, edge);

	if (!node && edge->kind == SPAN_FRAME && entity_id_is_null(&edge->id))
		node = find_latest_frame(edge);
	if (node)
		end_open_span(model, node, edge);
	else if (edge->kind < SPAN_SYNC_WAIT) /* an object may be acquired with no wait */
		model__note(model, ANOMALY_STRAY_END);
}

void pairing__add_whole(struct model *model, const struct span_edge *edge, s64 end,
			bool is_threadless)
{
	struct span_node *node = open_span(model, edge);

	node->is_threadless |= is_threadless;
	node->has_own_time = true;
	if (end >= model->range_start)
		show_span(model, node);
	if (node->has_ids)
		links__begin_span(model, node);
	if (edge->kind == SPAN_FRAME)
		barriers__release(model, node->thread, edge->label, edge->time, end);
	close_span(model, node, end);
}

void pairing__drop(struct model *model, struct span_node *node)
{
	finish_span(model, node, node->span.start);
}

void pairing__drop_phases(struct model *model, const struct thread_node *thread)
{
	struct span_node *node = thread->process->newest_span, *older;

	for (; node && budget__may_search_for_program(&model->budget, 1); node = older) {
		older = node->older;
		if (node->thread == thread && node->span.kind == SPAN_PHASE)
			pairing__drop(model, node);
	}
}

void pairing__add_process(struct model *model, const struct span_edge *edge, s64 end,
			  const struct reading *split)
{
	struct span_node *node = open_span(model, edge);

	node->span.is_process = true;
	node->settled = xmemdup(split, sizeof(*split));
	if (end >= model->range_start)
		show_span(model, node);
	close_span(model, node, end);
}

void pairing__cut_all(struct model *model, struct process_node *process, s64 time)
{
	while (process->oldest_span)
		cut_span(model, process->oldest_span, time);
	tasks__cut_all_tracks(model, process, time);
}

struct span_node *pairing__find(struct model *model, struct thread_node *thread,
				const struct entity_id *id)
{
	struct span_node *node = thread->stack->top, *latest;
	int seen = 0;

	if (entity_id_is_null(id)) {
		bool is_hidden = thread->stack->hidden;

		/* The program knows nothing of probed calls. */
		for (; node && node->is_call && seen < MAX_SEARCH; node = node->next, seen++)
			is_hidden |= node->hidden_below;
		return is_hidden ? NULL : node;
	}
	latest = map__get(&model->spans->open_by_key,
			  key_of(&(struct span_edge){ .thread = thread, .id = *id }));
	for (struct span_node *twin = latest; twin && seen < MAX_SEARCH; twin = twin->next, seen++)
		if (twin->thread == thread)
			return twin;
	for (seen = 0; node && seen < MAX_SEARCH; node = node->next, seen++)
		if (entity_id_equal(&node->span.id, id))
			return node;
	return latest ?: links__open_span(model, thread, id);
}
