// SPDX-License-Identifier: BSD-3-Clause
#include "export/perfetto_slices.h"

#include "export/words.h"

/* What may be held in all, and what one slice may gather. */
#define HELD_BYTES_LIMIT (32U << 20)
#define FIELD_BYTES_LIMIT (1U << 20)

/* The observer_data of a span that is not held. It is 0 for one that the filter hides. */
#define SPAN_IS_SHOWN 1

struct held_slice {
	struct held_slice *next;
	bool is_span;
	bool is_empty; /* a span of no length, whose end must directly follow its begin */
	bool has_flows;
	bool is_renamed; /* by metadata */
	u32 relations;	 /* of which it is the head */
	u64 serial;	 /* 0 for a stand-in, which takes the flow of an end that has no slice */
	struct entity_id id;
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

static void recount(struct slices *slices, struct held_slice *held)
{
	slices->held_bytes -= held->counted_bytes;
	held->counted_bytes = sizeof(*held) + held->fields.capacity;
	slices->held_bytes += held->counted_bytes;
}

static struct held_slice *hold(struct slices *slices, struct held_slice slice)
{
	struct held_slice *held = xmemdup(&slice, sizeof(slice));

	if (held->serial)
		map__put(&slices->by_serial, held->serial, held);
	recount(slices, held);
	return held;
}

static void write_held(struct slices *slices, const struct held_slice *held)
{
	struct events *events = slices->events;
	byte_vec *bytes = &events->packets->bytes;
	struct track_event event = events__begin(events, held->is_span ? TYPE_BEGIN : TYPE_INSTANT,
						 held->track, held->time, held->label);

	if (!held->label)
		name_notice(bytes, format_id(&held->id).text);
	if (held->fields.count)
		vec_append(bytes, held->fields.items, held->fields.count);
	if (held->has_flows)
		annotate_id(bytes, "seatrace_id", &held->id);
	events__end(events, event);
	if (held->is_empty)
		events__end(events, events__begin(events, TYPE_END, held->track, held->time, NULL));
}

static void release_down_to(struct slices *slices, size_t limit)
{
	while (slices->queue.first && slices->held_bytes > limit) {
		struct held_slice *held = slices->queue.first;

		slices->queue.first = held->next;
		write_held(slices, held);
		map__remove(&slices->by_serial, held->serial);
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
		((struct span *)span)->observer_data = (uintptr_t)hold(
			slices, (struct held_slice){
					.is_span = true, .serial = span->serial, .id = span->id });
	return (struct held_slice *)(uintptr_t)span->observer_data;
}

void slices__begin(struct slices *slices, struct span *span)
{
	span->observer_data = SPAN_IS_SHOWN;
	tracks__thread(slices->tracks, span->thread, span->start);
	if (unlikely(!entity_id_is_null(&span->id) || !entity_id_is_null(&span->parent_id)) &&
	    !is_sync(span))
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

static void annotate_reasons(byte_vec *bytes, const struct span *span)
{
	for (enum reason reason = 0; reason < REASONS; reason++) {
		s64 ns = span__listed_ns(span, reason);
		char key[64];

		if (!ns)
			continue;
		snprintf(key, sizeof(key), "seatrace_%s_%s_ns",
			 thread_state_word(reason__state(reason)), reason_table[reason].word);
		annotate_count(bytes, key, ns);
	}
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
	if (unlikely(span__may_list_reasons(span)))
		annotate_reasons(bytes, span);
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
	held = hold(slices, (struct held_slice){ .serial = point->serial,
						 .id = point->id,
						 .label = point->label,
						 .track = track,
						 .time = point->time });
	annotate_id(&held->fields, "parent_id", &point->other_id);
	recount(slices, held);
	held_queue__push(&slices->queue, held);
	release_down_to(slices, HELD_BYTES_LIMIT);
}

static bool has_room(const struct held_slice *held)
{
	return held && held->fields.count < FIELD_BYTES_LIMIT;
}

/* A link that has waited for its other end may bring a name that is out of date. */
static void rename_instant(struct held_slice *held, const struct label *label)
{
	if (label && held->serial && !held->is_span && !held->is_renamed)
		held->label = label;
}

bool slices__describe_instant(struct slices *slices, const struct point *metadata)
{
	struct held_slice *held = map__get(&slices->by_serial, metadata->serial);

	if (!has_room(held) || held->is_span)
		return false;
	held->label = metadata->id_label ?: held->label;
	held->is_renamed |= metadata->id_label != NULL;
	annotate(&held->fields, metadata->label->name, &metadata->value);
	recount(slices, held);
	release_down_to(slices, HELD_BYTES_LIMIT);
	return true;
}

void slices__expect_link(struct slices *slices, const struct span *span)
{
	if (span && span->observer_data)
		hold_span(slices, span);
}

/* An end that has no slice to take a flow gets a stand-in, at `time` if it is not in the export. */
static struct held_slice *flow_end(struct slices *slices, const struct link_end *end, s64 time)
{
	struct held_slice *held = map__get(&slices->by_serial, end->serial);
	u64 process;

	if (has_room(held))
		return held;
	if (end->is_shown || !end->serial)
		time = end->time;
	process = tracks__process(slices->tracks, end->thread->process, time);
	held = hold(slices, (struct held_slice){ .id = end->id,
						 .label = end->is_shown ? end->label : NULL,
						 .track = tracks__named(slices->tracks, process,
									"Related ids", time),
						 .time = time });
	held_queue__push(&slices->queue, held);
	return held;
}

static void add_flow(struct slices *slices, struct held_slice *held)
{
	proto__fixed64(&held->fields, TRACK_EVENT_FLOW, slices->last_flow);
	held->has_flows = true;
	recount(slices, held);
}

/* A flow has no name, and always points forward in time. This says what was meant. */
static void describe_relation(struct held_slice *head, const struct link *link)
{
	char key[sizeof("relation_4294967295")];
	char text[sizeof("continuation_of ") + sizeof(struct id_text)];

	snprintf(key, sizeof(key), "relation_%u", ++head->relations);
	snprintf(text, sizeof(text), "%s %s", relation_word(link->relation),
		 format_id(&link->to.id).text);
	annotate_text(&head->fields, key, text);
}

void slices__link(struct slices *slices, const struct link *link, s64 now)
{
	struct held_slice *from, *to;

	if (link->kind != LINK_RELATION && !link__is_flow(link))
		return;
	from = flow_end(slices, &link->from, now);
	to = flow_end(slices, &link->to, now);
	if (link->kind == LINK_RELATION) {
		rename_instant(from, link->from.label);
		rename_instant(to, link->to.label);
		describe_relation(from, link);
	}
	slices->last_flow++;
	add_flow(slices, from);
	if (to != from)
		add_flow(slices, to);
	release_down_to(slices, HELD_BYTES_LIMIT);
}

void slices__finish(struct slices *slices)
{
	release_down_to(slices, 0);
	map__free(&slices->by_serial);
	vec_free(&slices->last_tasks);
}
