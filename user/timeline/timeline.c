// SPDX-License-Identifier: BSD-3-Clause
/* Takes chunks in, and decides how far it is safe to play. */
#include "timeline/timeline.h"

#include "store/codec.h"
#include "store/reader.h"
#include "timeline/facts.h"
#include "timeline/live/carry.h"
#include "timeline/live/sweep.h"
#include "timeline/model/barriers.h"
#include "timeline/model/identities.h"
#include "timeline/model/links.h"
#include "timeline/model/lives.h"
#include "timeline/model/names.h"
#include "timeline/model/paths.h"
#include "timeline/model/spans.h"
#include "timeline/model/stacks.h"
#include "timeline/model/states.h"
#include "timeline/model/threads.h"
#include "timeline/sources/itt/itt.h"

/*
 * A thread that is preempted between reading the clock and publishing sends its event late, past
 * the recorder's promise. Staying this far behind puts such events in order too.
 */
#define PLAY_LAG NS_PER_S
/* With more than this waiting, the lag is given up, and with far more, the promise as well. */
#define LAG_BYTES (16U << 20)
#define MAX_WAITING_BYTES (256U << 20)

struct timeline {
	struct model model;
	struct order *order;
	struct sources *sources;
	struct source *itt;
	struct decoder *decoder;
	struct sweeps sweeps;
	u64 anomalies_of_definitions[ANOMALIES]; /* these count in any range */
	s64 complete_until;
	s64 alarm;	 /* or INT64_MAX */
	bool is_patient; /* playing stops at a batch whose names have not all arrived */
	bool is_replay;	 /* the names are another's */
	bool has_start;
	bool has_definitions; /* they were read ahead */
	bool is_finished;
};

static void play_record(void *context, const struct record *record, u32 cpu)
{
	sources__play(((struct timeline *)context)->sources, record, cpu);
}

static void play_events(void *context, struct batch_cursor *cursor, s64 until)
{
	itt__play_events(((struct timeline *)context)->itt, cursor, until);
}

static bool may_begin(void *context, const struct batch_cursor *cursor)
{
	struct timeline *timeline = context;

	return !timeline->is_patient || itt__can_name_events(timeline->itt, cursor);
}

static struct timeline *make(struct filter filter, struct names *names)
{
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));
	struct model *model = &timeline->model;

	filter.from = CLAMP(filter.from, 0, TIME_MAX);
	filter.to = CLAMP(filter.to, 0, TIME_MAX);
	model->filter = filter;
	model->is_in_range = !filter.from;
	model->next_due = INT64_MAX;
	model->summary.complete = true;
	model->names = names;
	model->paths = paths__new();
	model->stacks = stacks__new();
	model->identities = identity_table__new();
	model->threads = threads__new();
	model->states = states__new();
	model->links = links__new();
	model->barriers = barriers__new();
	model->spans = spans__new();
	facts__init(model);
	timeline->order =
		order__new(model, (struct player){ timeline, play_record, play_events, may_begin });
	timeline->sources = sources__new(model);
	timeline->itt = sources__get(timeline->sources, &itt_source);
	timeline->decoder = decoder__new();
	timeline->alarm = INT64_MAX;
	return timeline;
}

struct timeline *timeline__new(const struct filter *filter)
{
	return make(filter ? *filter : (struct filter){}, names__new());
}

struct timeline *timeline__new_replay(struct timeline *first)
{
	const struct filter *filter = &first->model.filter;
	struct timeline *timeline =
		make((struct filter){ filter->from, filter->to }, first->model.names);

	timeline->is_replay = true;
	return timeline;
}

struct timeline *timeline__new_live(const struct filter *filter)
{
	struct timeline *timeline = timeline__new(filter);

	timeline->model.is_live = true;
	return timeline;
}

void timeline__ignore_stacks(struct timeline *timeline)
{
	timeline->model.ignores_stacks = true;
}

void timeline__ignore_scheduling(struct timeline *timeline)
{
	sources__ignore(timeline->sources, KIND(SWITCH) | KIND(WAKE) | KIND(WAIT) |
						   KIND(THROTTLED) | KIND(DISK_IO) | KIND(TICK));
}

static void end_everything(struct timeline *timeline, s64 time)
{
	timeline->model.now = MAX(timeline->model.now, time);
	if (timeline->is_finished)
		return;
	sources__finish(timeline->sources);
	lives__end_all(&timeline->model);
	timeline->is_finished = true;
}

void timeline__free(struct timeline *timeline)
{
	struct model *model;

	if (!timeline)
		return;
	model = &timeline->model;
	vec_free(&model->observers);
	vec_free(&model->of_begins);
	vec_free(&model->of_ends);
	end_everything(timeline, model->now);
	order__free(timeline->order);
	sources__free(timeline->sources);
	decoder__free(timeline->decoder);
	spans__free(model->spans);
	barriers__free(model->barriers);
	links__free(model->links);
	states__free(model->states);
	threads__free(model->threads);
	identity_table__free(model->identities);
	stacks__free(model->stacks);
	paths__free(model->paths);
	if (!timeline->is_replay)
		names__free(model->names);
	vec_free(&model->taps);
	vec_free(&model->clocks.points);
	free(timeline);
}

void timeline__observe(struct timeline *timeline, const struct observer *observer)
{
	struct model *model = &timeline->model;

	vec_push(&model->observers, *observer);
	if (observer->span_begin)
		vec_push(&model->of_begins, *observer);
	if (observer->span_end)
		vec_push(&model->of_ends, *observer);
	model->shows_segments |= observer->segment != NULL;
	model->shows_links |= observer->link != NULL;
	model->shows_teams |= observer->team && !model->is_live;
}

void timeline__stop(struct timeline *timeline)
{
	timeline->model.is_stopped = true;
}

void timeline__set_alarm(struct timeline *timeline, s64 time)
{
	timeline->alarm = time;
}

void timeline__skim_until(struct timeline *timeline, s64 time)
{
	timeline->model.watched_from = time;
}

s64 timeline__now(const struct timeline *timeline)
{
	return timeline->model.now;
}

const struct trace_summary *timeline__summary(const struct timeline *timeline)
{
	return &timeline->model.summary;
}

static void set_start(struct timeline *timeline, s64 start)
{
	timeline->has_start = true;
	timeline->model.now = timeline->model.summary.start = timeline->model.summary.end = start;
	timeline->model.range_start =
		timeline->model.filter.from ? start + timeline->model.filter.from : 0;
	timeline->model.watched_from =
		MAX(timeline->model.watched_from, timeline->model.range_start);
}

static void read_definitions(struct timeline *timeline, const struct chunk *chunk)
{
	u64 *words = xmalloc(chunk->header.size);
	struct record_cursor cursor;
	const struct record *record;
	bool is_decoded = decoder__decode(timeline->decoder, chunk, words, &cursor);

	while (is_decoded && !timeline->model.is_stopped && (record = record_cursor__next(&cursor)))
		sources__define(timeline->sources, record);
	if (!is_decoded || cursor.at != cursor.end) {
		timeline->model.summary.anomalies[ANOMALY_MALFORMED]++;
		timeline->model.summary.complete = false;
	}
	free(words);
}

static void read_clock_point(struct timeline *timeline, const struct chunk *chunk)
{
	size_t known = timeline->model.clocks.points.count;
	struct clock_point point;

	if (chunk->header.stored_size < sizeof(point))
		return;
	memcpy(&point, chunk->payload, sizeof(point));
	if (!timeline->model.clocks.points.count)
		timeline->model.summary.real_offset = (s64)(point.real - point.monotonic);
	clock_map__add(&timeline->model.clocks, &point);
	if (known == 1 && timeline->model.clocks.points.count == 2)
		order__retime(timeline->order);
}

static void play_and_ring(struct timeline *timeline, s64 limit)
{
	while (timeline->alarm <= MIN(limit, timeline->model.summary.end)) {
		s64 time = timeline->alarm;

		if (!order__play_until(timeline->order, time))
			return;
		timeline->alarm = INT64_MAX;
		notify(&timeline->model.observers, alarm, time);
	}
	order__play_until(timeline->order, limit);
}

/* Plays what came before `limit`, and stops at each edge of the range on the way. */
static void advance(struct timeline *timeline, s64 limit)
{
	s64 range_end = timeline->model.filter.to
				? timeline->model.summary.start + timeline->model.filter.to
				: INT64_MAX;

	if (!timeline->model.is_in_range && limit >= timeline->model.range_start &&
	    timeline->model.range_start <= timeline->model.summary.end) {
		order__play_until(timeline->order, timeline->model.range_start);
		timeline->model.now = MAX(timeline->model.now, timeline->model.range_start);
		timeline->model.is_in_range = true;
		memcpy(timeline->model.summary.anomalies, timeline->anomalies_of_definitions,
		       sizeof(timeline->model.summary.anomalies));
		states__begin_range(&timeline->model);
		spans__show_open(&timeline->model);
	}
	play_and_ring(timeline, MIN(limit, range_end));
	if (limit >= range_end && timeline->model.filter.to)
		end_everything(timeline, MIN(range_end, timeline->model.summary.end));
}

/* A file's names are read ahead. Here they may follow their use, and get PLAY_LAG to do so. */
static void advance_live(struct timeline *timeline)
{
	timeline->is_patient = true;
	advance(timeline, timeline->complete_until - LIVE_LAG);
	timeline->is_patient = false;
	sources__expire(timeline->sources, MIN(timeline->complete_until - LIVE_LAG,
					       order__next_chunk_time(timeline->order)));
	sweep_if_due(&timeline->sweeps, &timeline->model, timeline->order, timeline->sources);
}

static void advance_as_far_as_needed(struct timeline *timeline)
{
	const struct order *order = timeline->order;

	advance(timeline, timeline->complete_until - PLAY_LAG);
	if (timeline->model.is_live && !timeline->is_finished)
		advance_live(timeline);
	while (!timeline->is_finished && !timeline->model.is_stopped &&
	       order__waiting_bytes(order) > LAG_BYTES &&
	       (order__next_chunk_time(order) < timeline->complete_until ||
		order__waiting_bytes(order) > MAX_WAITING_BYTES))
		advance(timeline, order__next_chunk_time(order) + 1);
}

void timeline__feed(struct timeline *timeline, const struct chunk *chunk)
{
	const struct chunk_header *header = &chunk->header;
	s64 last = time_from_wire(header->last_ns);

	if (header->kind < CHUNK_HOST || header->kind > CHUNK_END)
		return;
	if (!timeline->has_start)
		set_start(timeline, time_from_wire(header->first_ns));
	timeline->model.summary.end = MAX(timeline->model.summary.end, last);
	if (timeline->is_finished)
		return;
	switch (header->kind) {
	case CHUNK_HOST:
		if (!timeline->has_definitions)
			facts__read(&timeline->model, chunk);
		states__read_host(&timeline->model);
		break;
	case CHUNK_DEFINITIONS:
		if (!timeline->has_definitions)
			read_definitions(timeline, chunk);
		break;
	case CHUNK_CLOCK:
		read_clock_point(timeline, chunk);
		timeline->complete_until = MAX(timeline->complete_until, last);
		advance_as_far_as_needed(timeline);
		break;
	case CHUNK_EVENTS:
		order__add(timeline->order, chunk);
		advance_as_far_as_needed(timeline);
		break;
	default:
		break;
	}
}

void timeline__drain(struct timeline *timeline)
{
	if (!timeline->is_finished)
		advance(timeline, INT64_MAX);
}

void timeline__finish(struct timeline *timeline)
{
	timeline__drain(timeline);
	if (!timeline->is_finished)
		end_everything(timeline, timeline->model.summary.end);
}

static int feed_all(struct timeline *timeline, struct trace_reader *reader, u32 kinds)
{
	struct chunk chunk;
	int result = 0;

	trace_reader__rewind(reader);
	while (!timeline->model.is_stopped &&
	       (result = trace_reader__next(reader, kinds, &chunk)) > 0)
		timeline__feed(timeline, &chunk);
	return MIN(result, 0);
}

int timeline__play(struct timeline *timeline, struct trace_reader *reader,
		   const struct observer *observer)
{
	int err;

	timeline->model.budget.trace_size = trace_reader__size(reader);
	/* A big table of names takes a while to send, so a name can come after its first use. */
	err = feed_all(timeline, reader,
		       CHUNK_KIND_BIT(CHUNK_HOST) | CHUNK_KIND_BIT(CHUNK_DEFINITIONS));
	timeline->has_definitions = true;
	memcpy(timeline->anomalies_of_definitions, timeline->model.summary.anomalies,
	       sizeof(timeline->model.summary.anomalies));
	timeline__observe(timeline, observer);
	if (!err)
		err = feed_all(timeline, reader, ALL_CHUNK_KINDS);
	if (err)
		return err;
	timeline__finish(timeline);
	if (timeline->model.budget.excess)
		return trace_reader__refuse(reader, timeline->model.budget.excess);
	if (!timeline->model.is_stopped) {
		timeline->model.summary.complete &= trace_reader__is_complete(reader);
		trace_reader__warn_if_incomplete(reader);
	}
	return 0;
}

void timeline__visit_open_spans(struct timeline *timeline,
				void (*visit)(void *context, const struct span *span),
				void *context)
{
	spans__visit_shown(&timeline->model, visit, context);
}

int timeline__carry(struct timeline *timeline, s64 time, struct chunk_builder *definitions,
		    struct chunk_builder *events)
{
	return carry_model(&timeline->model, time, definitions, events);
}

bool timeline__has_process(const struct timeline *timeline, u32 pid)
{
	return threads__by_pid(&timeline->model, pid);
}

bool timeline__has_image(const struct timeline *timeline, u32 pid, u32 image)
{
	return itt__has_image(timeline->itt, pid, image);
}

void timeline__list_blocking_stacks(const struct timeline *timeline, struct map *ids)
{
	vec_for_each(node, threads__all(&timeline->model))
		if ((*node)->blocking_stack_id)
			map__put(ids, (*node)->blocking_stack_id, *node);
}

bool timeline__lacks_names(const struct timeline *timeline, u32 pid, u32 number)
{
	return itt__lacks_names(timeline->itt, pid, number);
}

size_t timeline__process_count(const struct timeline *timeline)
{
	return threads__processes(&timeline->model)->count;
}

const struct process *timeline__process(const struct timeline *timeline, size_t index)
{
	return &threads__processes(&timeline->model)->items[index]->process;
}

size_t timeline__thread_count(const struct timeline *timeline)
{
	return threads__all(&timeline->model)->count;
}

const struct thread *timeline__thread(const struct timeline *timeline, size_t index)
{
	return &threads__all(&timeline->model)->items[index]->thread;
}

const struct identity *timeline__identity(const struct timeline *timeline,
					  const struct process *process)
{
	return identity_table__find(timeline->model.identities, process_node_of(process));
}
