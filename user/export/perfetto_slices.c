// SPDX-License-Identifier: BSD-3-Clause
#include "export/perfetto_slices.h"

#include "analyze/ids.h"
#include "export/words.h"

/* What may be held in all, and what one slice may gather. */
#define HELD_BYTES_LIMIT (32U << 20)
#define FIELD_BYTES_LIMIT (1U << 20)

/* The observer_data of a span that is not held. It is 0 for one that the filter hides. */
#define SPAN_IS_SHOWN 1

enum held_kind {
	HELD_SPAN,
	HELD_INSTANT,
	HELD_STAND_IN, /* for an id that has relations, but no slice so far */
	HELD_REPLACED, /* a stand-in whose slice came */
};

struct held_slice {
	struct held_slice *next;
	enum held_kind kind;
	bool is_empty; /* a span of no length, whose end must directly follow its begin */
	bool has_flows;
	u32 relations; /* of which it is the head */
	u64 key;       /* in by_id */
	struct entity_id id;
	const struct process *process;
	const struct label *label;
	u64 track;
	s64 time;
	byte_vec fields; /* of its first event */
	size_t counted_bytes;
	/*
	 * Nested tasks with the same start. Only the order in the file tells Perfetto which is
	 * outer.
	 */
	struct held_queue followers;
};

static struct held_slice *find(struct slices *slices, const struct point *point,
			       const struct entity_id *id)
{
	return map__get(&slices->by_id, id_key(point->thread->process, id));
}

static void recount(struct slices *slices, struct held_slice *held)
{
	slices->held_bytes -= held->counted_bytes;
	held->counted_bytes = sizeof(*held) + held->fields.capacity;
	slices->held_bytes += held->counted_bytes;
}

/* `id` may be null. The slice takes over the flows that were waiting for it. */
static struct held_slice *hold(struct slices *slices, enum held_kind kind,
			       const struct process *process, const struct entity_id *id)
{
	struct held_slice *held = xcalloc(1, sizeof(*held)), *old = NULL;

	*held = (struct held_slice){ .kind = kind, .id = *id, .process = process };
	if (!entity_id_is_null(id)) {
		held->key = id_key(process, id);
		old = map__put(&slices->by_id, held->key, held);
	}
	if (old && old->kind == HELD_STAND_IN && kind != HELD_STAND_IN) {
		held->fields = old->fields;
		held->has_flows = old->has_flows;
		held->relations = old->relations;
		old->fields = (byte_vec){};
		old->kind = HELD_REPLACED;
		recount(slices, old);
	}
	recount(slices, held);
	return held;
}

static void write_held(struct slices *slices, const struct held_slice *held)
{
	struct events *events = slices->events;
	byte_vec *bytes = &events->packets->bytes;
	u64 track = held->track;
	struct track_event event;

	if (held->kind == HELD_STAND_IN)
		track = tracks__named(slices->tracks,
				      tracks__process(slices->tracks, held->process, held->time),
				      "Related ids", held->time);
	event = events__begin(events, held->kind == HELD_SPAN ? TYPE_BEGIN : TYPE_INSTANT, track,
			      held->time, held->label);
	if (held->kind == HELD_STAND_IN)
		name_notice(bytes, format_id(&held->id).text);
	if (held->fields.count)
		vec_append(bytes, held->fields.items, held->fields.count);
	if (held->has_flows)
		annotate_id(bytes, "seatrace_id", &held->id);
	events__end(events, event);
	if (held->is_empty)
		events__end(events, events__begin(events, TYPE_END, track, held->time, NULL));
}

static void release_down_to(struct slices *slices, size_t limit)
{
	while (slices->queue.first && slices->held_bytes > limit) {
		struct held_slice *held = slices->queue.first;

		slices->queue.first = held->next;
		if (held->kind != HELD_REPLACED)
			write_held(slices, held);
		if (map__get(&slices->by_id, held->key) == held)
			map__remove(&slices->by_id, held->key);
		slices->held_bytes -= held->counted_bytes;
		vec_free(&held->fields);
		free(held);
	}
}

/* Appends a slice, and then its followers. */
static void held_queue__push(struct held_queue *queue, struct held_slice *held)
{
	*(queue->first ? &queue->last->next : &queue->first) = held;
	held->next = held->followers.first;
	queue->last = held->next ? held->followers.last : held;
}

static bool is_sync(const struct span *span)
{
	return span->kind == SPAN_SYNC_WAIT || span->kind == SPAN_SYNC_HOLD;
}

/* For an open span that is shown. The model lends it as const, but observer_data is ours. */
static struct held_slice *hold_span(struct slices *slices, const struct span *span)
{
	if (span->observer_data == SPAN_IS_SHOWN)
		((struct span *)span)->observer_data =
			(uintptr_t)hold(slices, HELD_SPAN, span->thread->process, &span->id);
	return (struct held_slice *)(uintptr_t)span->observer_data;
}

void slices__begin(struct slices *slices, struct span *span)
{
	span->observer_data = SPAN_IS_SHOWN;
	tracks__thread(slices->tracks, span->thread, span->start);
	if (unlikely(!entity_id_is_null(&span->id)) && !is_sync(span))
		hold_span(slices, span);
}

/* Whether a task would pair up wrongly with one that is already in the file. */
static bool collides(const struct span *task, const struct task_extent *other)
{
	if (other->start == other->end || task->start == task->end || task->start >= other->end)
		return false;
	if (task->start > other->start)
		return task->end > other->end;
	/* Of two with one start, the outer must be first in the file, as only a parent is. */
	if (task->start == other->start)
		return other->depth > task->depth ? task->end < other->end : task->end > other->end;
	return task->end >= other->start && task->end < other->end;
}

/* With the program's own times, a task may cross its neighbours. It then gets a lane. */
static u64 choose_track(struct slices *slices, const struct span *span)
{
	const struct span *parent = span->parent;
	struct task_extent *last;
	u64 track;

	if (span->kind != SPAN_TASK)
		return tracks__lane(slices->tracks, span);
	track = tracks__timeline(slices->tracks, span->thread, span->track, span->end);
	last = vec_at(&slices->last_tasks, track);
	if (unlikely(collides(span, last) ||
		     (parent && span->start < parent->start && span->end > parent->start)))
		return tracks__lane(slices->tracks, span);
	*last = (struct task_extent){ span->start, span->end, span->depth };
	return track;
}

/* The shown task around this one, if that began at the same time. */
static const struct span *leader_of(const struct span *span)
{
	for (const struct span *outer = span->parent; outer && outer->start == span->start;
	     outer = outer->parent)
		if (outer->observer_data)
			return outer;
	return NULL;
}

static void annotate_span(byte_vec *bytes, const struct span *span)
{
	for (const struct argument *argument = span->arguments; argument; argument = argument->next)
		annotate(bytes, argument->key, &argument->value);
	if (is_sync(span))
		annotate_address(bytes, span->id.d1);
	if (unlikely(!entity_id_is_null(&span->parent_id)))
		annotate_id(bytes, "parent_id", &span->parent_id);
	if (span->cut)
		annotate_text(bytes, "seatrace_cut", cut_word(span->cut));
}

static void write_end(struct events *events, const struct span *span, u64 track)
{
	struct track_event event = events__begin(events, TYPE_END, track, span->end, NULL);

	annotate_span(&events->packets->bytes, span);
	events__end(events, event);
}

void slices__end(struct slices *slices, struct span *span)
{
	struct events *events = slices->events;
	const struct span *leader = leader_of(span);
	u64 track = choose_track(slices, span);
	struct held_slice *held;

	if (likely(span->observer_data == SPAN_IS_SHOWN && !leader)) {
		events__end(events,
			    events__begin(events, TYPE_BEGIN, track, span->start, span->label));
		write_end(events, span, track);
		return;
	}
	held = hold_span(slices, span);
	held->label = span->label;
	held->track = track;
	held->time = span->start;
	held->is_empty = packet_time(span->start) == packet_time(span->end);
	if (held->is_empty)
		annotate_span(&held->fields, span);
	else
		write_end(events, span, track);
	recount(slices, held);
	/* Followers cannot be released before their leader ends, so they too need a limit. */
	if (leader && slices->held_bytes < 2 * (size_t)HELD_BYTES_LIMIT)
		held_queue__push(&hold_span(slices, leader)->followers, held);
	else
		held_queue__push(&slices->queue, held);
	release_down_to(slices, HELD_BYTES_LIMIT);
}

void slices__instant(struct slices *slices, const struct point *point, u64 track)
{
	struct events *events = slices->events;
	struct held_slice *held;

	if (entity_id_is_null(&point->id) && entity_id_is_null(&point->other_id)) {
		events__end(events,
			    events__begin(events, TYPE_INSTANT, track, point->time, point->label));
		return;
	}
	held = hold(slices, HELD_INSTANT, point->thread->process, &point->id);
	held->label = point->label;
	held->track = track;
	held->time = point->time;
	annotate_id(&held->fields, "parent_id", &point->other_id);
	recount(slices, held);
	held_queue__push(&slices->queue, held);
	release_down_to(slices, HELD_BYTES_LIMIT);
}

static bool has_room(const struct held_slice *held)
{
	return held && held->fields.count < FIELD_BYTES_LIMIT;
}

static void rename_instant(struct held_slice *held, const struct label *label)
{
	if (label && held->kind == HELD_INSTANT)
		held->label = label;
}

bool slices__describe_instant(struct slices *slices, const struct point *metadata)
{
	struct held_slice *held = find(slices, metadata, &metadata->id);

	if (!has_room(held) || held->kind != HELD_INSTANT)
		return false;
	rename_instant(held, metadata->id_label);
	annotate(&held->fields, metadata->label->name, &metadata->value);
	recount(slices, held);
	release_down_to(slices, HELD_BYTES_LIMIT);
	return true;
}

/* `span` is the open span that has the id, if the timeline knows of one. */
static struct held_slice *flow_end(struct slices *slices, const struct point *relation,
				   const struct entity_id *id, const struct span *span)
{
	struct held_slice *held =
		span && span->observer_data ? hold_span(slices, span) : find(slices, relation, id);

	if (has_room(held))
		return held;
	held = hold(slices, HELD_STAND_IN, relation->thread->process, id);
	held->time = relation->time;
	held_queue__push(&slices->queue, held);
	return held;
}

static void add_flow(struct slices *slices, struct held_slice *held)
{
	proto__fixed64(&held->fields, TRACK_EVENT_FLOW, slices->last_flow);
	held->has_flows = true;
	recount(slices, held);
}

void slices__relate(struct slices *slices, const struct point *relation)
{
	struct held_slice *head = flow_end(slices, relation, &relation->id, relation->span);
	struct held_slice *tail = flow_end(slices, relation, &relation->other_id, NULL);
	char key[sizeof("relation_4294967295")];
	char text[sizeof("continuation_of ") + sizeof(struct id_text)];

	rename_instant(head, relation->id_label);
	rename_instant(tail, relation->other_label);
	/* A flow has no name, and always points forward in time. This says what was meant. */
	snprintf(key, sizeof(key), "relation_%u", ++head->relations);
	snprintf(text, sizeof(text), "%s %s", relation_word(relation->detail),
		 format_id(&relation->other_id).text);
	annotate_text(&head->fields, key, text);
	slices->last_flow++;
	add_flow(slices, head);
	if (tail != head)
		add_flow(slices, tail);
	release_down_to(slices, HELD_BYTES_LIMIT);
}

void slices__renew_id(struct slices *slices, const struct point *point)
{
	const struct held_slice *held = find(slices, point, &point->id);

	/* Relations may come even before the id is created. */
	if (held && !(point->detail && held->kind == HELD_STAND_IN))
		map__remove(&slices->by_id, held->key);
}

void slices__finish(struct slices *slices)
{
	release_down_to(slices, 0);
	map__free(&slices->by_id);
	vec_free(&slices->last_tasks);
}
