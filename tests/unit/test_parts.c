// SPDX-License-Identifier: BSD-3-Clause
/* Cuts random recordings into parts or dumps, as the recorder does, and joins them again. */
#include <fcntl.h>

#include "flight/past.h"
#include "import/open.h"
#include "merge/merge.h"
#include "store/tracepoint_writer.h"
#include "tests/unit/testing.h"
#include "tests/unit/trace_builder.h"
#include "timeline/timeline.h"
#include "util/file.h"

#define SEEDS 25
#define ROUNDS 12
#define ROUND_LENGTH NS_PER_MS
/* Like events come this close, and a round holds those of this long after its promise. */
#define MAX_STEP (60 * NS_PER_US)
#define MAX_READ_DELAY (150 * NS_PER_US)
/* The first two take turns on CPU 0, and the third has CPU 1. */
#define PING 101
#define PONG 102
#define WORKER 103

/* What a trace holds, by kind of record. */
struct content {
	u64 counts[RECORD_CALL + 1];
	u64 time_sums[RECORD_CALL + 1];
	u64 itt_events;
	u64 tasks;
};

struct recording {
	u64 seed;
	struct made_up_trace trace;
	struct chunk *host;
	struct rounds cutter;
	VEC(struct round *) rounds;
	s64 next_time[MADE_UP_CPUS];
	u32 turns, calls, events;

	/* Another recorder, which reads the clock a little later. */
	struct made_up_trace witness;
	u32 witness_calls;
	bool is_witnessed;

	struct content content;
	char *folder;
	VEC(char *) paths;
	size_t merged; /* how many of those have gone into a later one */
};

static int take_round(void *context, struct round *round)
{
	vec_push(&((struct recording *)context)->rounds, round);
	return 0;
}

static int take_chunk(void *context, const struct chunk *chunk)
{
	struct recording *recording = context;

	if (chunk->header.kind != CHUNK_HOST)
		return rounds__add(&recording->cutter, chunk);
	recording->host = chunk__clone(chunk);
	return 0;
}

static void expect(struct recording *recording, enum record_kind kind, s64 time)
{
	recording->content.counts[kind]++;
	recording->content.time_sums[kind] += MADE_UP_START + time;
}

static void take_turns(struct made_up_trace *trace, s64 time, u32 turn)
{
	u32 prev = turn % 2 ? PING : PONG, next = turn % 2 ? PONG : PING;

	made_up__wake(trace, 0, time, prev, next);
	made_up__switch(trace, 0, time, prev, SWITCH_SLEEPING, next);
}

static void add_call(struct made_up_trace *trace, s64 time, u32 sequence)
{
	struct record_call call = { .head = { RECORD_HEAD(RECORD_CALL, call), WORKER,
					      MADE_UP_START + time },
				    .pid = MADE_UP_PID,
				    .sequence = sequence,
				    .site = CALL_RETURNS };

	assert_int_equal(chunk_builder__add(&trace->cpus[1], &call.head), 0);
}

static void add_event(struct recording *recording, u32 cpu, s64 time)
{
	u64 choice = random_below(&recording->seed, 3), word;

	if (!cpu) {
		take_turns(&recording->trace, time, ++recording->turns);
		if (recording->is_witnessed)
			take_turns(&recording->witness, time + 100, recording->turns);
		expect(recording, RECORD_WAKE, time);
		expect(recording, RECORD_SWITCH, time);
	} else if (choice == 0) {
		made_up__sample(&recording->trace, cpu, time, WORKER, 0);
		expect(recording, RECORD_SAMPLE, time);
	} else if (choice == 1) {
		add_call(&recording->trace, time, recording->calls++);
		if (recording->is_witnessed)
			add_call(&recording->witness, time + 100, recording->witness_calls++);
		expect(recording, RECORD_CALL, time);
		recording->content.itt_events++;
	} else {
		recording->content.tasks += recording->events % 2;
		recording->content.itt_events++;
		word = recording->events % 2 ? end_word(0) : begin_word(1, 0);
		made_up__batch(&recording->trace, cpu, WORKER, recording->events++, time, &word, 1);
	}
}

/* Unlike made_up__flush's, its clock point makes the trace one of our own. */
static void end_round(struct made_up_trace *trace, s64 promise)
{
	u64 now = MADE_UP_START + promise + MAX_READ_DELAY;

	for (u32 cpu = 0; cpu < MADE_UP_CPUS; cpu++)
		assert_int_equal(chunk_builder__flush(&trace->cpus[cpu]), 0);
	assert_int_equal(write_clock_chunk(&trace->cpus[0].sink,
					   &(struct clock_point){ now, now, now, now, now + 1 },
					   MADE_UP_START + promise),
			 0);
}

static void play_round(struct recording *recording, s64 promise)
{
	for (u32 cpu = 0; cpu < MADE_UP_CPUS; cpu++) {
		s64 read_at = promise + random_below(&recording->seed, MAX_READ_DELAY);
		s64 *time = &recording->next_time[cpu];

		for (; *time < read_at;
		     *time += NS_PER_US + random_below(&recording->seed, MAX_STEP))
			add_event(recording, cpu, *time);
	}
	end_round(&recording->trace, promise);
	end_round(&recording->witness, promise);
}

static char *new_path(struct recording *recording)
{
	char *path = xasprintf("%s/%zu", recording->folder, recording->paths.count);

	vec_push(&recording->paths, path);
	return path;
}

static struct trace_writer new_file(struct recording *recording)
{
	char *path = new_path(recording);

	return (struct trace_writer){ .fd = creat(path, 0600), .name = path };
}

/* The witness has the rounds from `witnessed` on. */
static void record(struct recording *recording, u64 seed, u32 witnessed)
{
	const s64 end = (ROUNDS + 1) * ROUND_LENGTH;

	*recording = (struct recording){
		.seed = seed,
		.cutter = { .take = take_round, .context = recording },
		.next_time = { NS_PER_US, NS_PER_US },
		.folder = xasprintf("%s/parts-XXXXXX", temporary_folder()),
	};
	assert_non_null(mkdtemp(recording->folder));
	made_up__begin_into(&recording->trace, (struct chunk_sink){ take_chunk, recording }, "a");
	recording->witness.writer = new_file(recording);
	recording->merged = witnessed >= ROUNDS;
	made_up__begin_into(&recording->witness, trace_writer__sink(&recording->witness.writer),
			    "");
	for (u32 round = 0; round < ROUNDS; round++) {
		recording->is_witnessed = round >= witnessed;
		play_round(recording, (round + 1) * ROUND_LENGTH);
	}
	made_up__end(&recording->trace, end);
	close(made_up__end(&recording->witness, end));
}

static void write_file(struct recording *recording, size_t first, size_t end)
{
	struct trace_writer writer = new_file(recording);
	struct chunk_sink sink = trace_writer__sink(&writer);
	struct round **rounds = recording->rounds.items;
	struct past *past = past__new();

	past__set_host(past, recording->host);
	for (size_t i = 0; i < first; i++)
		past__add(past, rounds[i]);
	past__write(past, (const char *[]){ NULL }, sink);
	for (size_t i = first; i < end; i++)
		chunk_list__write(&rounds[i]->list, &sink);
	if (!rounds[end - 1]->is_last)
		write_end_chunk(&sink, rounds[end - 1]->end);
	assert_int_equal(writer.error, 0);
	close(writer.fd);
	past__free(past);
}

/* Each file repeats up to `overlap` rounds of those before it. */
static void cut(struct recording *recording, size_t overlap)
{
	for (size_t first = 0, end; first < ROUNDS; first = end) {
		size_t repeated = random_below(&recording->seed, MIN(overlap, first) + 1);

		end = first + 1 + random_below(&recording->seed, 3);
		write_file(recording, first - repeated,
			   end < ROUNDS ? end : recording->rounds.count);
	}
}

/* Joins `count` of the files that are left, in a random order. */
static void join(struct recording *recording, size_t count)
{
	size_t left = recording->paths.count - recording->merged;
	struct trace_writer writer = new_file(recording);
	char **paths = recording->paths.items + recording->merged;

	for (size_t i = 0; i < count; i++) {
		size_t other = i + random_below(&recording->seed, left - i);
		char *path = paths[other];

		paths[other] = paths[i];
		paths[i] = path;
	}
	assert_int_equal(
		merge_recordings(paths, count, CLOCK_NAME_UNKNOWN, trace_writer__sink(&writer)), 0);
	recording->merged += count;
	close(writer.fd);
}

static void count_task(void *context, struct span *span)
{
	((struct content *)context)->tasks += !span->cut;
}

static void count_records(struct trace_reader *reader, enum chunk_kind kind,
			  struct content *content)
{
	struct decoder *decoder = decoder__new();
	struct chunk chunk;

	trace_reader__rewind(reader);
	while (trace_reader__next(reader, CHUNK_KIND_BIT(kind), &chunk) > 0) {
		u64 *words = xmalloc(chunk.header.size);
		const struct record *record;
		struct record_cursor cursor;

		assert_true(decoder__decode(decoder, &chunk, words, &cursor));
		while ((record = record_cursor__next(&cursor))) {
			if (record->kind <= RECORD_CALL) {
				content->counts[record->kind]++;
				content->time_sums[record->kind] += record->time;
			}
		}
		free(words);
	}
	decoder__free(decoder);
}

static struct content content_of(const char *path)
{
	struct timeline *timeline = timeline__new(NULL);
	struct trace_reader *reader;
	struct content content = {};

	assert_int_equal(open_as_trace(path, &reader), 0);
	assert_int_equal(timeline__play(timeline, reader,
					&(struct observer){ &content, .span_end = count_task }),
			 0);
	content.itt_events = timeline__summary(timeline)->itt_events;
	count_records(reader, CHUNK_EVENTS, &content);
	timeline__free(timeline);
	trace_reader__close(reader);
	return content;
}

static void forget(struct recording *recording)
{
	vec_for_each(path, &recording->paths) {
		unlink(*path);
		free(*path);
	}
	rmdir(recording->folder);
	vec_for_each(round, &recording->rounds)
		round__release(*round);
	rounds__deinit(&recording->cutter);
	vec_free(&recording->paths);
	vec_free(&recording->rounds);
	free(recording->folder);
	free(recording->host);
}

static void check(u64 seed, size_t overlap, u32 witnessed, bool is_in_two_steps)
{
	static const enum record_kind kinds[] = { RECORD_SWITCH, RECORD_WAKE, RECORD_SAMPLE,
						  RECORD_CALL };
	struct recording recording;
	struct content got, wanted;

	record(&recording, seed, witnessed);
	cut(&recording, overlap);
	if (is_in_two_steps)
		join(&recording, 2);
	join(&recording, recording.paths.count - recording.merged);
	got = content_of(recording.paths.items[recording.merged]);
	wanted = recording.content;
	forget(&recording);

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		assert_int_equal(got.counts[kinds[i]], wanted.counts[kinds[i]]);
		if (witnessed >= ROUNDS)
			assert_int_equal(got.time_sums[kinds[i]], wanted.time_sums[kinds[i]]);
	}
	assert_int_equal(got.itt_events, wanted.itt_events);
	/* A file that follows a gap cuts the task that was open, and that stays so. */
	if (!is_in_two_steps)
		assert_int_equal(got.tasks, wanted.tasks);
}

static void parts_join_exactly(void **state)
{
	for (u64 seed = 0; seed < SEEDS; seed++)
		check(seed, 0, ROUNDS, false);
}

static void dumps_that_overlap_join_exactly(void **state)
{
	for (u64 seed = 0; seed < SEEDS; seed++)
		check(seed, 4, ROUNDS, false);
}

static void files_join_exactly_in_two_steps(void **state)
{
	for (u64 seed = 0; seed < SEEDS; seed++)
		check(seed, seed % 3, ROUNDS, true);
}

static void another_recorder_adds_and_takes_nothing(void **state)
{
	for (u64 seed = 0; seed < SEEDS; seed++)
		check(seed, seed % 3, seed % ROUNDS, false);
}

/* The kernel's record of a made-up tracepoint. */
struct hit {
	struct tracepoint_common common;
	u32 number;
	u32 padding;
};

/* The worker hits it each millisecond, from `first` to `last`. */
static void write_hits(struct recording *recording, u32 first, u32 last, s64 delay, struct hit hit)
{
	struct made_up_trace trace = { .writer = new_file(recording) };
	struct tracepoint_origin origin = { .tid = WORKER };
	struct chunk_builder definitions;
	u64 id;

	made_up__begin_into(&trace, trace_writer__sink(&trace.writer), "");
	chunk_builder__init(&definitions, trace.cpus[0].sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	write_tracepoint_format(&definitions, "system", "made_up",
				"\tfield:int number;\toffset:8;\tsize:4;\tsigned:1;\n", &id);
	assert_int_equal(chunk_builder__flush(&definitions), 0);
	chunk_builder__deinit(&definitions);
	for (u32 i = first; i <= last; i++) {
		origin.time = MADE_UP_START + i * NS_PER_MS + delay;
		assert_int_equal(write_tracepoint(&trace.cpus[1], origin, id, &hit, sizeof(hit)),
				 0);
		end_round(&trace, (i + 1) * NS_PER_MS);
	}
	close(made_up__end(&trace, (last + 1) * NS_PER_MS - NS_PER_US));
}

static u64 hits_after_joining(u32 last_of_one, u32 first_of_other, s64 delay, struct hit copy)
{
	struct recording recording = { .folder = xasprintf("%s/hits-XXXXXX", temporary_folder()) };
	u64 count;

	assert_non_null(mkdtemp(recording.folder));
	write_hits(&recording, 1, last_of_one, 0, (struct hit){});
	write_hits(&recording, first_of_other, 10, delay, copy);
	join(&recording, 2);
	count = content_of(recording.paths.items[2]).counts[RECORD_TRACEPOINT];
	forget(&recording);
	return count;
}

static void a_hit_counts_once_whatever_came_between_two_tracers(void **state)
{
	const struct hit same = {}, interrupted = { .common.flags = 4 }, dirty = { .padding = 7 };

	assert_int_equal(hits_after_joining(6, 3, NS_PER_US, interrupted), 10);
	assert_int_equal(hits_after_joining(6, 3, NS_PER_US, dirty), 10);
	assert_int_equal(hits_after_joining(6, 3, 500 * NS_PER_US, same), 10);
	assert_int_equal(hits_after_joining(6, 7, 500 * NS_PER_US, same), 10);
	assert_int_equal(hits_after_joining(6, 3, NS_PER_US, (struct hit){ .number = 1 }), 14);
}

/* One thread hangs from the start, and each round has a common stack and one never seen again. */
static void record_rare_stacks(struct recording *recording, u32 rounds, s64 period)
{
	struct made_up_trace *trace = &recording->trace;

	*recording =
		(struct recording){ .cutter = { .take = take_round, .context = recording },
				    .folder = xasprintf("%s/rare-XXXXXX", temporary_folder()) };
	assert_non_null(mkdtemp(recording->folder));
	made_up__begin_into(trace, (struct chunk_sink){ take_chunk, recording }, "a");
	made_up__switch(trace, 0, 10, 0, SWITCH_RUNNABLE, PING);
	made_up__batch(trace, 0, PING, 0, 15, &(u64){ begin_word(1, 0) }, 1);
	made_up__blocking(trace, 0, 19, PING, made_up__stack(trace, "main;hang"));
	made_up__switch(trace, 0, 20, PING, SWITCH_SLEEPING, 0);
	for (u32 round = 0; round < rounds; round++) {
		char *rare = xasprintf("main;rare%u", round);
		s64 time = round * period + NS_PER_MS;

		trace->stacks.time = MADE_UP_START + time;
		made_up__sample(trace, 1, time, WORKER, made_up__stack(trace, "main;common"));
		made_up__sample(trace, 1, time + 1, WORKER, made_up__stack(trace, rare));
		end_round(trace, (round + 1) * period);
		free(rare);
	}
	made_up__end(trace, (rounds + 1) * period);
}

static void count_hang(void *count, const struct stretch *stretch)
{
	*(u32 *)count += stretch->stack && !strcmp(stretch->stack->frames[0]->function, "hang");
}

static u32 stacks_defined(struct trace_reader *reader)
{
	struct content content = {};

	count_records(reader, CHUNK_DEFINITIONS, &content);
	return content.counts[RECORD_STACK];
}

static void late_parts_repeat_only_the_stacks_in_use(void **state)
{
	const u32 rounds = 100, per_age = 10;
	struct recording recording;

	record_rare_stacks(&recording, rounds, STACK_WRITER_MAX_AGE / per_age);
	for (u32 first = 1; first < rounds; first++) {
		struct timeline *timeline = timeline__new(NULL);
		struct trace_reader *reader;
		u32 hangs = 0;

		write_file(&recording, first, first + 1);
		assert_int_equal(open_as_trace(recording.paths.items[first - 1], &reader), 0);
		assert_int_equal(
			timeline__play(timeline, reader,
				       &(struct observer){ &hangs, .stretch = count_hang }),
			0);
		assert_int_equal(timeline__summary(timeline)->anomalies[ANOMALY_UNNAMED], 0);
		assert_int_equal(hangs, 1);
		assert_in_range(stacks_defined(reader), 3, 2 * per_age);
		timeline__free(timeline);
		trace_reader__close(reader);
	}
	forget(&recording);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(parts_join_exactly),
		cmocka_unit_test(dumps_that_overlap_join_exactly),
		cmocka_unit_test(files_join_exactly_in_two_steps),
		cmocka_unit_test(another_recorder_adds_and_takes_nothing),
		cmocka_unit_test(a_hit_counts_once_whatever_came_between_two_tracers),
		cmocka_unit_test(late_parts_repeat_only_the_stacks_in_use),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
