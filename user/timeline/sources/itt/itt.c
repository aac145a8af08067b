// SPDX-License-Identifier: BSD-3-Clause
/* Decodes the events in a batch. The traced program wrote them, so no field is trusted. */
#include "timeline/sources/itt/itt.h"

#include "timeline/model/lives.h"
#include "timeline/model/pairing.h"
#include "timeline/model/states.h"
#include "timeline/model/tasks.h"
#include "timeline/model/threads.h"
#include "timeline/sources/itt/carried.h"
#include "timeline/sources/itt/images.h"
#include "timeline/sources/itt/interpret.h"
#include "timeline/sources/itt/skim.h"

struct itt {
	struct source source;
	struct images images;
};

#define images_of(state) (&container_of(state, struct itt, source)->images)

static bool play_long_event(struct model *model, struct images *images,
			    const struct batch_cursor *cursor, const u64 *words, s64 time)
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
		images__label(model, images, cursor->image, words[1] >> 32, (u32)words[1]);
	event.edge.domain = words[1] >> 32;
	event.name = (u32)words[1];
	if (flags & EVENT_HAS_TIME) {
		event.edge.time = clock_map__from_raw(&model->clocks, *field++);
		event.edge.has_own_time = true;
	}
	if (flags & EVENT_HAS_ID) {
		memcpy(&event.edge.id, field, sizeof(event.edge.id));
		field += 3;
	}
	if (flags & EVENT_HAS_OTHER)
		memcpy(&event.edge.parent_id, field, sizeof(event.edge.parent_id));
	if (flags & EVENT_TRUNCATED)
		model__note(model, ANOMALY_TRUNCATED_VALUE);
	event.payload = words + fixed;
	event.size = (count - fixed) * 8 - event_padding(words[0]);
	return long_event__interpret(model, event_op(words[0]), &event);
}

bool itt__can_name_events(struct source *source, const struct batch_cursor *cursor)
{
	const struct image *image = images__get(source->model, images_of(source),
						cursor->record->pid, cursor->record->image);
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

static void begin_batch(struct model *model, struct image *image, struct batch_cursor *cursor)
{
	const struct record_batch *record = cursor->record;
	struct thread_node *thread =
		lives__find_thread(model, record->pid, record->head.tid, NO_CPU);

	thread->position.image = record->image;
	cursor->thread = thread;
	cursor->image = image;
	cursor->image->last_used = MAX(cursor->image->last_used, cursor->latest);
	if (cursor->new_name)
		threads__set_own_name(model, thread, cursor->new_name);
	/*
	 * Ends and begins are missing here, so what is open must not be paired with what follows.
	 */
	if (record->sequence != thread->position.sequence) {
		tasks__cut(model, thread, thread->last_event_time);
		tasks__cut_tracks(model, thread, thread->last_event_time);
		pairing__drop_phases(model, thread);
	}
	if (!record->offset)
		image__set_track(model, image, thread, record->track);
	thread->position.sequence = record->sequence + record->count;
	if (record->dropped)
		points__show_loss(model, &(struct loss){ .what = LOSS_ITT,
							 .start = model->now,
							 .end = MAX(model->now, cursor->latest),
							 .cpu = NO_CPU,
							 .thread = &thread->thread,
							 .count = record->dropped });
	skip_unwanted_events(cursor);
}

/* Plays the begin at `at` together with the next event, if that is its end and is due. */
static inline bool play_leaf(struct model *model, const struct batch_cursor *cursor, const u64 *at,
			     const struct span_edge *begin, s64 until)
{
	s64 end;

	if (at + 1 == cursor->end || event_op(at[1]) != OP_SHORT_END ||
	    (event_short_domain(at[1]) ?: begin->domain) != begin->domain ||
	    model->of_begins.count || model->shows_segments)
		return false;
	end = batch_cursor__time(cursor, at[1]);
	return end <= until && tasks__add_leaf(model, begin->thread, begin->label, begin->time,
					       MAX(end, begin->time));
}

static void play_events(struct model *model, struct images *images, struct batch_cursor *cursor,
			s64 until)
{
	struct span_edge edge = { .kind = SPAN_TASK, .thread = cursor->thread };
	const u64 *at;
	u64 played = 0;

	for (at = cursor->at; at < cursor->end; played++) {
		u32 words = 1;
		u64 word;
		s64 time;

		if (unlikely(model->now < model->watched_from))
			at = skim_tasks(model, images, cursor, at, until);
		word = *at;
		time = batch_cursor__time(cursor, word);
		if (time > until && played)
			break;
		time = MAX(time, edge.thread->last_event_time);
		model->now = MAX(model->now, time);
		states__note_event(model, edge.thread, time);
		edge.time = time;
		edge.domain = event_short_domain(word);
		if (event_op(word) == OP_SHORT_BEGIN) {
			edge.label = images__label(model, images, cursor->image, edge.domain,
						   event_short_name(word));
			if (play_leaf(model, cursor, at, &edge, until)) {
				words++;
				played++;
			} else {
				tasks__begin(model, &edge);
			}
		} else if (event_op(word) == OP_SHORT_END) {
			tasks__end(model, &edge);
		} else if (event_op(word) >= OP_FIRST_LONG) {
			words = MIN((ptrdiff_t)event_words(word), cursor->end - at);
			if (words < event_words(word) ||
			    !play_long_event(model, images, cursor, at, time))
				model__note(model, ANOMALY_MALFORMED);
		}
		at += words;
	}
	cursor->at = at;
	if (model->is_in_range && edge.thread->process->is_selected) {
		model->summary.itt_events += played;
		edge.thread->process->process.itt_events += played;
	}
}

void itt__play_events(struct source *source, struct batch_cursor *cursor, s64 until)
{
	const struct record_batch *record = cursor->record;
	struct model *model = source->model;
	u64 before = model->budget.name_bytes;

	if (!cursor->thread) {
		struct image *image =
			images__get(model, images_of(source), record->pid, record->image);

		/* The thread's sequence stays behind, so that no task is paired across the gap. */
		if (!budget__can_afford(&model->budget, &image->charges, ACCOUNT_EVENTS)) {
			model->summary.anomalies[ANOMALY_OVER_BUDGET] += record->count;
			cursor->at = cursor->end;
			return;
		}
		begin_batch(model, image, cursor);
	}
	model->next_due = until;
	play_events(model, images_of(source), cursor, until);
	model->next_due = INT64_MAX;
	if (cursor->at == cursor->end || model->budget.name_bytes != before ||
	    model->budget.program_steps)
		image__charge_events(model, cursor->image, before);
}

void itt__keep_batch(const struct batch_cursor *cursor)
{
	timeline__keep_thread(&cursor->thread->thread);
	cursor->image->is_kept = true;
}

bool itt__has_image(const struct source *source, u32 pid, u32 number)
{
	return images__find(images_of(source), pid, number);
}

bool itt__lacks_names(const struct source *source, u32 pid, u32 number)
{
	const struct image *image = images__find(images_of(source), pid, number);

	return image && image->lacks_names;
}

static struct loan loan_of(struct model *model, struct images *images,
			   const struct record_loan *record)
{
	return (struct loan){ record->first_id, record->last_id,
			      images__get(model, images, record->lender_pid,
					  record->lender_image) };
}

static void play(struct source *source, const struct record *record, u32 cpu)
{
	struct images *images = images_of(source);
	struct model *model = source->model;
	struct image *image = images__get(model, images, record__pid(record),
					  record__field(record, record__layout(record)->image));

	if (record->kind == RECORD_NAMES)
		image__define_names(model, image, (const void *)record);
	else if (record->kind == RECORD_LOAN)
		image__borrow(model, image, loan_of(model, images, (const void *)record));
	else if (record->kind == RECORD_SYMBOL)
		image__define_symbol(model, image, (const void *)record);
	else if (record->kind == RECORD_OPEN_SPAN)
		carried__play_open_span(model, image, (const void *)record);
	else
		carried__play_position(model, image, (const void *)record);
}

static void sweep(struct source *source)
{
	images__sweep(source->model, images_of(source));
}

static void deinit(struct source *source)
{
	images__deinit(images_of(source));
}

const struct source_type itt_source = {
	.size = sizeof(struct itt),
	.kinds = KIND(NAMES) | KIND(LOAN) | KIND(SYMBOL) | KIND(OPEN_SPAN) | KIND(POSITION),
	.deinit = deinit,
	.play = play,
	.sweep = sweep,
};
