// SPDX-License-Identifier: BSD-3-Clause
/* Decodes the events in a batch. The traced program wrote them, so no field is trusted. */
#include "timeline/events.h"

struct point long_event__point(const struct long_event *event, enum point_kind kind)
{
	return (struct point){ .kind = kind,
			       .time = event->edge.time,
			       .thread = &event->edge.thread->thread,
			       .track = event->edge.thread->stack->track,
			       .label = &event->edge.label->label,
			       .id = event->edge.id,
			       .other_id = event->edge.parent_id };
}

bool long_event__value(const struct long_event *event, u32 type, struct value *value)
{
	*value = (struct value){ .type = type,
				 .count = event->size / value_type_size(type),
				 .data = event->payload,
				 .truncated = event->flags & EVENT_TRUNCATED };
	return type < VALUE_TYPES && (value->count || type == VALUE_TEXT);
}

bool long_event__word(const struct long_event *event, u32 index, u64 *word)
{
	if (event->size / sizeof(*word) <= index)
		return false;
	*word = ((const u64 *)event->payload)[index];
	return true;
}

void timeline__show_point(struct timeline *timeline, const struct point *point)
{
	if (point->kind == POINT_CODE)
		timeline__note_code(timeline, point);
	if (timeline->observer.point && timeline->is_in_range &&
	    point->time >= timeline->range_start &&
	    container_of(point->label, struct label_node, label)->is_selected &&
	    thread__is_selected(point->thread))
		timeline->observer.point(timeline->observer.context, point);
}

static bool play_long_event(struct timeline *timeline, const struct batch_cursor *cursor,
			    const u64 *words, s64 time)
{
	u32 flags = event_flags(words[0]), count = event_words(words[0]);
	u32 fixed = 2 + !!(flags & EVENT_HAS_TIME) +
		    3 * (!!(flags & EVENT_HAS_ID) + !!(flags & EVENT_HAS_OTHER));
	struct long_event event = { .edge = { .thread = cursor->thread, .time = time },
				    .image = cursor->image,
				    .detail = event_detail(words[0]),
				    .flags = flags };
	const u64 *field = words + 2;

	if (count < fixed || (count - fixed) * 8 < event_padding(words[0]))
		return false;
	event.edge.label =
		timeline__label_of(timeline, cursor->image, words[1] >> 32, (u32)words[1]);
	event.name = (u32)words[1];
	if (flags & EVENT_HAS_TIME) {
		event.edge.time = clock_map__from_raw(&timeline->clocks, *field++);
		event.edge.has_own_time = true;
	}
	if (flags & EVENT_HAS_ID) {
		memcpy(&event.edge.id, field, sizeof(event.edge.id));
		field += 3;
	}
	if (flags & EVENT_HAS_OTHER)
		memcpy(&event.edge.parent_id, field, sizeof(event.edge.parent_id));
	if (flags & EVENT_TRUNCATED)
		timeline->summary.anomalies[ANOMALY_TRUNCATED_VALUE]++;
	event.payload = words + fixed;
	event.size = (count - fixed) * 8 - event_padding(words[0]);
	return timeline__interpret(timeline, event_op(words[0]), &event);
}

bool timeline__can_name_events(struct timeline *timeline, const struct batch_cursor *cursor)
{
	const struct image *image =
		names__image(&timeline->names, cursor->record->pid, cursor->record->image);
	bool can = image__defines(image, 0, cursor->record->track);

	for (const u64 *at = cursor->at; can && at < cursor->end;
	     at += MIN((ptrdiff_t)event_words(*at), cursor->end - at)) {
		if (event_op(*at) == OP_SHORT_BEGIN)
			can = image__defines(image, event_short_domain(*at), event_short_name(*at));
		else if (event_op(*at) >= OP_FIRST_LONG && at + 1 < cursor->end)
			can = image__defines(image, at[1] >> 32, (u32)at[1]);
	}
	return can;
}

static void skip_unwanted_events(struct batch_cursor *cursor)
{
	const struct record_batch *record = cursor->record;

	while (cursor->at < cursor->end &&
	       record->base + event_ticks(*cursor->at) < record->not_before)
		cursor->at += MIN((ptrdiff_t)event_words(*cursor->at), cursor->end - cursor->at);
}

static void begin_batch(struct timeline *timeline, struct batch_cursor *cursor)
{
	const struct record_batch *record = cursor->record;
	struct thread_node *thread =
		timeline__find_thread(timeline, record->pid, record->head.tid, NO_CPU);

	thread->image = record->image;
	cursor->thread = thread;
	cursor->image = names__image(&timeline->names, record->pid, record->image);
	cursor->image->last_used = MAX(cursor->image->last_used, cursor->latest);
	if (cursor->new_name)
		timeline__set_own_name(timeline, cursor->new_name);
	/*
	 * Ends and begins are missing here, so what is open must not be paired with what follows.
	 */
	if (record->sequence != thread->next_sequence) {
		timeline__cut_tasks(timeline, thread, thread->last_event_time);
		timeline__cut_tracks(timeline, thread, thread->last_event_time);
	}
	if (!record->offset)
		timeline__set_track(timeline, thread, cursor->image, record->track);
	thread->next_sequence = record->sequence + record->count;
	if (record->dropped)
		timeline__add_loss(timeline,
				   &(struct loss){ .what = LOSS_ITT,
						   .start = timeline->now,
						   .end = MAX(timeline->now, cursor->latest),
						   .cpu = NO_CPU,
						   .thread = &thread->thread,
						   .count = record->dropped });
	skip_unwanted_events(cursor);
}

static void play_events(struct timeline *timeline, struct batch_cursor *cursor, s64 until)
{
	struct span_edge edge = { .kind = SPAN_TASK, .thread = cursor->thread };
	const u64 *at;
	u64 played = 0;

	for (at = cursor->at; at < cursor->end; played++) {
		u64 word = *at;
		s64 time = batch_cursor__time(cursor, word);
		u32 words = 1;

		if (time > until && played)
			break;
		time = MAX(time, edge.thread->last_event_time);
		edge.thread->last_event_time = time;
		timeline->now = MAX(timeline->now, time);
		if (event_op(word) == OP_SHORT_BEGIN) {
			edge.time = time;
			edge.label = timeline__label_of(timeline, cursor->image,
							event_short_domain(word),
							event_short_name(word));
			timeline__begin_task(timeline, &edge);
		} else if (event_op(word) == OP_SHORT_END) {
			timeline__end_task(timeline, edge.thread, time, false);
		} else if (event_op(word) >= OP_FIRST_LONG) {
			words = MIN((ptrdiff_t)event_words(word), cursor->end - at);
			if (words < event_words(word) ||
			    !play_long_event(timeline, cursor, at, time))
				timeline->summary.anomalies[ANOMALY_MALFORMED]++;
		}
		at += words;
	}
	cursor->at = at;
	if (timeline->is_in_range && edge.thread->process->is_selected) {
		timeline->summary.itt_events += played;
		edge.thread->process->process.itt_events += played;
	}
}

/* The thread's sequence stays behind, so that no task is paired across the gap. */
static bool skip_if_over_budget(struct timeline *timeline, struct batch_cursor *cursor)
{
	const struct record_batch *record = cursor->record;

	if (timeline__can_afford(timeline,
				 names__image(&timeline->names, record->pid, record->image),
				 ACCOUNT_EVENTS))
		return false;
	timeline->summary.anomalies[ANOMALY_OVER_BUDGET] += record->count;
	cursor->at = cursor->end;
	return true;
}

void timeline__play_events(struct timeline *timeline, struct batch_cursor *cursor, s64 until)
{
	u64 before = timeline->names.bytes;

	if (!cursor->thread) {
		if (skip_if_over_budget(timeline, cursor))
			return;
		begin_batch(timeline, cursor);
	}
	play_events(timeline, cursor, until);
	if (cursor->at == cursor->end || timeline->names.bytes != before ||
	    timeline->budget.image_steps)
		timeline__charge_events(timeline, cursor->image, before);
}
