// SPDX-License-Identifier: BSD-3-Clause
/* Takes chunks in, and decides how far it is safe to play. */
#include "store/reader.h"
#include "timeline/internal.h"
#include "util/units.h"

/*
 * A thread that is preempted between reading the clock and publishing sends its event late, past
 * the recorder's promise. Staying this far behind puts such events in order too.
 */
#define PLAY_LAG NS_PER_S
/* With more than this waiting, the lag is given up, and with far more, the promise as well. */
#define LAG_BYTES (16U << 20)
#define MAX_WAITING_BYTES (256U << 20)

struct timeline *timeline__new(const struct filter *filter)
{
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));
	struct host *host = &timeline->summary.host;

	if (filter)
		timeline->filter = *filter;
	timeline->filter.from = CLAMP(timeline->filter.from, 0, TIME_MAX);
	timeline->filter.to = CLAMP(timeline->filter.to, 0, TIME_MAX);
	timeline->is_in_range = !timeline->filter.from;
	timeline->alarm = INT64_MAX;
	timeline->summary.complete = true;
	names__init(&timeline->names);
	merge__init(&timeline->merge);
	host->name = host->kernel = host->machine = timeline->names.empty;
	host->features = host->recorder = host->command = host->sched = timeline->names.empty;
	host->trigger = host->trigger_task.name = timeline->names.empty;
	return timeline;
}

struct timeline *timeline__new_live(const struct filter *filter)
{
	struct timeline *timeline = timeline__new(filter);

	timeline->is_live = true;
	return timeline;
}

void timeline__ignore_stacks(struct timeline *timeline)
{
	timeline->ignores_stacks = true;
}

static void end_everything(struct timeline *timeline, s64 time)
{
	timeline->now = MAX(timeline->now, time);
	vec_for_each(process, &timeline->threads.processes)
		timeline__cut_spans(timeline, *process, timeline->now);
	vec_for_each(thread, &timeline->threads.threads)
		timeline__end_thread(timeline, *thread, timeline->now);
	timeline->is_finished = true;
}

void timeline__free(struct timeline *timeline)
{
	if (!timeline)
		return;
	timeline->observer = (struct observer){};
	end_everything(timeline, timeline->now);
	merge__deinit(&timeline->merge);
	spans__deinit(&timeline->spans);
	identities__deinit(&timeline->identities);
	threads__deinit(&timeline->threads);
	stacks__deinit(&timeline->stacks);
	map__free_values(&timeline->functions);
	tracepoints__deinit(&timeline->tracepoints);
	names__deinit(&timeline->names);
	coverage__deinit(&timeline->coverage);
	vec_free(&timeline->clocks.points);
	free(timeline);
}

void timeline__observe(struct timeline *timeline, const struct observer *observer)
{
	timeline->observer = *observer;
}

void timeline__stop(struct timeline *timeline)
{
	timeline->is_stopped = true;
}

void timeline__set_alarm(struct timeline *timeline, s64 time)
{
	timeline->alarm = time;
}

bool thread__is_selected(const struct thread *thread)
{
	return container_of(thread, struct thread_node, thread)->process->is_selected;
}

s64 timeline__now(const struct timeline *timeline)
{
	return timeline->now;
}

const struct trace_summary *timeline__summary(const struct timeline *timeline)
{
	return &timeline->summary;
}

static void set_start(struct timeline *timeline, s64 start)
{
	timeline->has_start = true;
	timeline->now = timeline->summary.start = timeline->summary.end = start;
	timeline->range_start = timeline->filter.from ? start + timeline->filter.from : 0;
}

static void read_trigger_task(struct timeline *timeline, const char *text)
{
	struct trigger_task *task = &timeline->summary.host.trigger_task;
	char *rest;

	task->tid = strtoul(text, &rest, 10);
	task->start = time_from_wire(strtoull(rest, &rest, 10));
	task->name = names__text(&timeline->names, rest + (*rest == ' '), NAME_MAX_LENGTH);
}

static void read_fact(struct timeline *timeline, const char *fact)
{
	struct host *host = &timeline->summary.host;
	const struct {
		const char *key, **value;
	} facts[] = {
		{ "name=", &host->name },	  { "kernel=", &host->kernel },
		{ "machine=", &host->machine },	  { "recorder=", &host->recorder },
		{ "command=", &host->command },	  { "sched=", &host->sched },
		{ "features=", &host->features }, { "trigger=", &host->trigger },
	};
	s64 cpus, hz;

	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		if (!strncmp(fact, facts[i].key, strlen(facts[i].key)))
			*facts[i].value = names__text(&timeline->names, fact + strlen(facts[i].key),
						      NAME_MAX_LENGTH);
	if (!strncmp(fact, "cpus=", 5) && parse_integer(fact + 5, 0, CHUNK_MAX_CPUS, &cpus))
		host->cpus = cpus;
	if (!strncmp(fact, "sample_hz=", 10) && parse_integer(fact + 10, 0, NS_PER_S, &hz))
		host->sample_hz = hz;
	if (!strncmp(fact, "trigger_task=", 13))
		read_trigger_task(timeline, fact + 13);
	if (!strncmp(fact, "host=", 5))
		timeline__add_host(timeline, fact + 5);
	if (!strncmp(fact, "merged=", 7))
		timeline->known_states = STATES_OF_COVERED;
}

static void read_host(struct timeline *timeline, const struct chunk *chunk)
{
	const char *at = chunk->payload, *end = at + chunk->header.stored_size, *nul;

	for (; (nul = memchr(at, '\0', end - at)); at = nul + 1)
		read_fact(timeline, at);
	if (timeline->known_states == STATES_OF_COVERED)
		return;
	if (!strcmp(timeline->summary.host.sched, "none"))
		timeline->known_states = STATES_OF_NONE;
	else if (!strcmp(timeline->summary.host.sched, "target"))
		timeline->known_states = STATES_OF_TARGETS;
}

static void read_definitions(struct timeline *timeline, const struct chunk *chunk)
{
	u64 *words = xmalloc(chunk->header.size);
	struct record_cursor cursor;
	const struct record *record;
	bool is_decoded = decoder__decode(timeline->merge.decoder, chunk, words, &cursor);

	while (is_decoded && !timeline->is_stopped && (record = record_cursor__next(&cursor))) {
		if (record->kind != RECORD_NAMES && record->kind != RECORD_SYMBOL)
			timeline->budget.definition_bytes += record__size(record) + TEXT_COST;
		timeline__check_budget(timeline);
		if (timeline->ignores_stacks &&
		    (record->kind == RECORD_FRAME || record->kind == RECORD_STACK))
			continue;
		if (record->kind == RECORD_NAMES && record__as(record, struct record_names))
			timeline__define_names(timeline, (const void *)record);
		else if (record->kind == RECORD_SYMBOL && record__as(record, struct record_symbol))
			timeline__define_symbol(timeline, (const void *)record);
		else if (record->kind == RECORD_FRAME && record__as(record, struct record_frame))
			timeline__define_frame(timeline, (const void *)record);
		else if (record->kind == RECORD_STACK && record__as(record, struct record_stack))
			timeline__define_stack(timeline, (const void *)record);
		else if (record->kind == RECORD_FUNCTION)
			timeline__define_function(timeline, record);
		else if (record->kind == RECORD_TRACEPOINT_FORMAT &&
			 record__as(record, struct record_tracepoint_format))
			timeline->summary.anomalies[ANOMALY_MALFORMED] +=
				!tracepoints__define(&timeline->tracepoints, (const void *)record);
		else if (record->kind == RECORD_IDENTITY && !timeline->is_live &&
			 record__as(record, struct record_identity))
			timeline__define_identity(timeline, (const void *)record);
		else if (record->kind == RECORD_EXISTS && record__as(record, struct record_task))
			timeline__describe_thread(timeline, (const void *)record);
	}
	if (!is_decoded || cursor.at != cursor.end) {
		timeline->summary.anomalies[ANOMALY_MALFORMED]++;
		timeline->summary.complete = false;
	}
	free(words);
}

static void read_clock_point(struct timeline *timeline, const struct chunk *chunk)
{
	size_t known = timeline->clocks.points.count;
	struct clock_point point;

	if (chunk->header.stored_size < sizeof(point))
		return;
	memcpy(&point, chunk->payload, sizeof(point));
	if (!timeline->clocks.points.count)
		timeline->summary.real_offset = (s64)(point.real - point.monotonic);
	clock_map__add(&timeline->clocks, &point);
	if (known == 1 && timeline->clocks.points.count == 2)
		timeline__retime_waiting(timeline);
}

static void play_and_ring(struct timeline *timeline, s64 limit)
{
	while (timeline->alarm <= MIN(limit, timeline->summary.end)) {
		s64 time = timeline->alarm;

		if (!timeline__play_until(timeline, time))
			return;
		timeline->alarm = INT64_MAX;
		if (timeline->observer.alarm)
			timeline->observer.alarm(timeline->observer.context, time);
	}
	timeline__play_until(timeline, limit);
}

/* Plays what came before `limit`, and stops at each edge of the range on the way. */
static void advance(struct timeline *timeline, s64 limit)
{
	s64 range_end =
		timeline->filter.to ? timeline->summary.start + timeline->filter.to : INT64_MAX;

	if (!timeline->is_in_range && limit >= timeline->range_start &&
	    timeline->range_start <= timeline->summary.end) {
		timeline__play_until(timeline, timeline->range_start);
		timeline->now = MAX(timeline->now, timeline->range_start);
		timeline->is_in_range = true;
		memcpy(timeline->summary.anomalies, timeline->anomalies_of_definitions,
		       sizeof(timeline->summary.anomalies));
		timeline__show_open_spans(timeline);
	}
	play_and_ring(timeline, MIN(limit, range_end));
	if (limit >= range_end && timeline->filter.to)
		end_everything(timeline, MIN(range_end, timeline->summary.end));
}

/* A file's names are read ahead. Here they may follow their use, and get PLAY_LAG to do so. */
static void advance_live(struct timeline *timeline)
{
	timeline->is_patient = true;
	advance(timeline, timeline->complete_until - LIVE_LAG);
	timeline->is_patient = false;
	timeline__sweep_if_due(timeline);
}

static void advance_as_far_as_needed(struct timeline *timeline)
{
	const struct merge *merge = &timeline->merge;

	advance(timeline, timeline->complete_until - PLAY_LAG);
	if (timeline->is_live && !timeline->is_finished)
		advance_live(timeline);
	while (!timeline->is_finished && !timeline->is_stopped &&
	       merge->waiting_bytes > LAG_BYTES &&
	       (merge__next_chunk_time(merge) < timeline->complete_until ||
		merge->waiting_bytes > MAX_WAITING_BYTES))
		advance(timeline, merge__next_chunk_time(merge) + 1);
}

void timeline__feed(struct timeline *timeline, const struct chunk *chunk)
{
	const struct chunk_header *header = &chunk->header;
	s64 last = time_from_wire(header->last_ns);

	if (header->kind < CHUNK_HOST || header->kind > CHUNK_END)
		return;
	if (!timeline->has_start)
		set_start(timeline, time_from_wire(header->first_ns));
	timeline->summary.end = MAX(timeline->summary.end, last);
	if (timeline->is_finished)
		return;
	switch (header->kind) {
	case CHUNK_HOST:
		read_host(timeline, chunk);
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
		timeline__enqueue(timeline, chunk);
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
		end_everything(timeline, timeline->summary.end);
}

static int feed_all(struct timeline *timeline, struct trace_reader *reader, u32 kinds)
{
	struct chunk chunk;
	int result = 0;

	trace_reader__rewind(reader);
	while (!timeline->is_stopped && (result = trace_reader__next(reader, kinds, &chunk)) > 0)
		timeline__feed(timeline, &chunk);
	return MIN(result, 0);
}

int timeline__play(struct timeline *timeline, struct trace_reader *reader,
		   const struct observer *observer)
{
	int err;

	timeline->budget.trace_size = trace_reader__size(reader);
	/* A big table of names takes a while to send, so a name can come after its first use. */
	err = feed_all(timeline, reader,
		       CHUNK_KIND_BIT(CHUNK_HOST) | CHUNK_KIND_BIT(CHUNK_DEFINITIONS));
	timeline->has_definitions = true;
	memcpy(timeline->anomalies_of_definitions, timeline->summary.anomalies,
	       sizeof(timeline->summary.anomalies));
	timeline__observe(timeline, observer);
	err = err ?: feed_all(timeline, reader, ALL_CHUNK_KINDS);
	if (err)
		return err;
	timeline__finish(timeline);
	if (timeline->budget.excess)
		return trace_reader__refuse(reader, timeline->budget.excess);
	if (!timeline->is_stopped) {
		timeline->summary.complete &= trace_reader__is_complete(reader);
		trace_reader__warn_if_incomplete(reader);
	}
	return 0;
}
