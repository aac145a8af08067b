// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/span_life.h"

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
			edge->kind > SPAN_FRAME ? edge->kind : 0,
			edge->id.d1,
			edge->id.d2,
			edge->id.d3 };

	return hash_bytes(words, sizeof(words));
}

static void finish_span(struct timeline *timeline, struct span_node *node, s64 end)
{
	struct map *open = &timeline->spans.open_by_id;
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
	close_span(timeline, node, end);
}

/* A mark's text was held back with it. `taker` is NULL if it is shown as a marker. */
static void show_text(struct timeline *timeline, const struct span_node *node,
		      const struct span *taker)
{
	const struct span *span = &node->span;
	const struct argument *text = span->arguments;

	if (span->kind == SPAN_MARK && text)
		timeline__show_point(
			timeline,
			&(struct point){
				.kind = POINT_METADATA,
				.time = span->start,
				.thread = span->thread,
				.track = span->track,
				.label = &timeline__label(timeline, span->label->domain, text->key)
						  ->label,
				.scope = taker ? SCOPE_UNKNOWN : node->scope,
				.value = text->value,
				.span = taker });
}

static void show_as_marker(struct timeline *timeline, const struct span_node *node)
{
	const struct span *span = &node->span;

	timeline__show_point(timeline, &(struct point){ .kind = POINT_MARKER,
							.time = span->start,
							.thread = span->thread,
							.track = span->track,
							.label = span->label,
							.scope = node->scope });
	show_text(timeline, node, NULL);
}

static void cut_span(struct timeline *timeline, struct span_node *node, s64 time)
{
	if (node->span.kind == SPAN_EVENT || node->span.kind == SPAN_MARK)
		show_as_marker(timeline, node);
	node->span.cut |= CUT_END;
	finish_span(timeline, node, time);
}

/* A program that never ends these would otherwise pile them up. */
static void limit_twins(struct timeline *timeline, struct span_node *node)
{
	for (int twins = 1; node->next; twins++) {
		node = node->next;
		if (twins == MAX_TENTATIVE_TWINS) {
			if (node->span.kind == SPAN_SYNC_HOLD)
				timeline->summary.anomalies[ANOMALY_TOO_MANY_OPEN]++;
			cut_span(timeline, node, timeline->now);
			return;
		}
	}
}

/* Ids hold across domains, but a frame belongs to its domain. */
static bool is_ended_by(const struct span_node *node, const struct span_edge *edge)
{
	return node->span.kind == edge->kind &&
	       (edge->kind != SPAN_FRAME || node->span.label->domain == edge->label->label.domain);
}

/* Of several with the edge's id: the latest that this thread began, or else the oldest. */
static struct span_node *find_open(struct timeline *timeline, const struct span_edge *edge)
{
	struct span_node *node = map__get(&timeline->spans.open_by_id, key_of(edge));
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

static void end_open_span(struct timeline *timeline, struct span_node *node,
			  const struct span_edge *edge)
{
	node->is_threadless |= node->thread != edge->thread;
	node->has_own_time |= edge->has_own_time;
	if (is_tentative(edge->kind)) {
		show_span(timeline, node);
		show_text(timeline, node, &node->span);
	}
	finish_span(timeline, node, edge->time);
}

struct span_node *timeline__begin_span(struct timeline *timeline, const struct span_edge *edge)
{
	bool is_single = edge->kind == SPAN_FRAME || edge->kind == SPAN_SYNC_WAIT;
	struct span_node *node = is_single ? find_open(timeline, edge) : NULL;
	struct process_node *process = edge->thread->process;

	/* These do not nest: a begin repeats the open one if it has an id, and else ends it. */
	if (node && !entity_id_is_null(&edge->id))
		return NULL;
	if (node)
		end_open_span(timeline, node, edge);
	if (!has_room(&timeline->spans, process, MAX_OPEN_SPANS)) {
		timeline->summary.anomalies[ANOMALY_TOO_MANY_OPEN]++;
		if (!process->oldest_span)
			return NULL;
		cut_span(timeline, process->oldest_span, timeline->now);
	}
	node = open_span(timeline, edge);
	node->key = key_of(edge);
	node->scope = edge->scope;
	node->newer_twin = NULL;
	node->next = map__put(&timeline->spans.open_by_id, node->key, node);
	if (node->next)
		node->next->newer_twin = node;
	node->newer = NULL;
	node->older = process->newest_span;
	*(node->older ? &node->older->newer : &process->oldest_span) = node;
	process->newest_span = node;
	if (is_tentative(edge->kind))
		limit_twins(timeline, node);
	else
		show_span(timeline, node);
	return node;
}

void timeline__end_span(struct timeline *timeline, const struct span_edge *edge)
{
	struct span_node *node = find_open(timeline, edge);

	if (!node && edge->kind == SPAN_FRAME && entity_id_is_null(&edge->id))
		node = find_latest_frame(edge);
	if (node)
		end_open_span(timeline, node, edge);
	else if (edge->kind < SPAN_SYNC_WAIT) /* an object may be acquired with no wait */
		timeline->summary.anomalies[ANOMALY_STRAY_END]++;
}

void timeline__add_whole_span(struct timeline *timeline, const struct span_edge *edge, s64 end,
			      bool is_threadless)
{
	struct span_node *node = open_span(timeline, edge);

	node->is_threadless |= is_threadless;
	node->has_own_time = true;
	if (end >= timeline->range_start)
		show_span(timeline, node);
	close_span(timeline, node, end);
}

void timeline__cut_spans(struct timeline *timeline, struct process_node *process, s64 time)
{
	while (process->oldest_span)
		cut_span(timeline, process->oldest_span, time);
	timeline__cut_all_tracks(timeline, process, time);
}

struct span_node *timeline__find_span(struct timeline *timeline, struct thread_node *thread,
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
	latest = map__get(&timeline->spans.open_by_id,
			  key_of(&(struct span_edge){ .thread = thread, .id = *id }));
	for (struct span_node *twin = latest; twin && seen < MAX_SEARCH; twin = twin->next, seen++)
		if (twin->thread == thread)
			return twin;
	for (seen = 0; node && seen < MAX_SEARCH; node = node->next, seen++)
		if (entity_id_equal(&node->span.id, id))
			return node;
	return latest;
}
