// SPDX-License-Identifier: BSD-3-Clause
/*
 * The flight recorder, fed with minutes of made-up rounds, which a real program takes too long for.
 */
#include "flight/destination.h"
#include "import/open.h"
#include "tests/unit/testing.h"
#include "tests/unit/trace_builder.h"
#include "util/file.h"

#define ROUND_LENGTH (100 * NS_PER_MS)
#define REQUESTS_PER_ROUND 500
#define THREAD 101
#define BACKEND 102
#define GREEDY_PID 200

struct fixture {
	struct destination_options options;
	struct user owner;
	char *folder, *path, *dump_path;
	struct trace_files files;
	struct destination *flight;
	struct made_up_trace trace;
	u64 bytes_in, most_held;
	u64 seed, sequence;
	s64 time;
	bool has_failed; /* so the round and the trace get no end */
};

struct findings {
	u64 tasks, unnamed;
	s64 longest, blocked;
	u32 waker;
};

static int take_chunk(void *context, const struct chunk *chunk)
{
	struct fixture *fixture = context;
	int err;

	if (fixture->has_failed && chunk->header.kind != CHUNK_EVENTS)
		return 0;
	err = fixture->flight->write(fixture->flight, chunk);
	fixture->bytes_in += sizeof(chunk->header) + chunk->header.stored_size;
	fixture->most_held = MAX(fixture->most_held, fixture->flight->size);
	return err;
}

static void start(struct fixture *fixture)
{
	fixture->folder = xasprintf("%s/flight-XXXXXX", temporary_folder());
	assert_non_null(mkdtemp(fixture->folder));
	fixture->path = xasprintf("%s/trace", fixture->folder);
	fixture->dump_path = xasprintf("%s.1", fixture->path);
	assert_int_equal(trace_files__init(&fixture->files, fixture->path, &fixture->owner), 0);
	assert_int_equal((fixture->options.rotate_bytes ? rotation__new : flight__new)(
				 &fixture->options, &fixture->files, &fixture->flight),
			 0);
	made_up__begin_into(&fixture->trace, (struct chunk_sink){ take_chunk, fixture }, "r");
}

static void end_round(struct fixture *fixture)
{
	fixture->time += ROUND_LENGTH;
	made_up__flush(&fixture->trace, fixture->time);
}

static void add_events(struct fixture *fixture, s64 offset, const u64 *words, u32 count)
{
	made_up__batch(&fixture->trace, 0, THREAD, fixture->sequence, fixture->time + offset, words,
		       count);
	fixture->sequence += count;
}

static void serve(struct fixture *fixture, u32 requests)
{
	u64 words[2 * REQUESTS_PER_ROUND];

	for (u32 count; (count = MIN(requests, REQUESTS_PER_ROUND)); requests -= count) {
		for (u32 i = 0, ticks = 0; i < 2 * count; i++) {
			ticks += 1 + random_below(&fixture->seed, 200);
			words[i] = i % 2 ? end_word(ticks) : begin_word(1, ticks);
		}
		add_events(fixture, 0, words, 2 * count);
		end_round(fixture);
	}
}

/* It sleeps for four rounds, until another thread wakes it. */
static void serve_slowly(struct fixture *fixture)
{
	add_events(fixture, 1, (u64[]){ begin_word(1, 0) }, 1);
	made_up__switch(&fixture->trace, 0, fixture->time + 2, THREAD, SWITCH_SLEEPING, BACKEND);
	for (int i = 0; i < 4; i++)
		end_round(fixture);
	made_up__wake(&fixture->trace, 0, fixture->time + 2, BACKEND, THREAD);
	made_up__switch(&fixture->trace, 0, fixture->time + 3, BACKEND, SWITCH_SLEEPING, THREAD);
	add_events(fixture, 4, (u64[]){ end_word(0) }, 1);
	end_round(fixture);
}

static void stop(struct fixture *fixture)
{
	u64 size;

	made_up__end(&fixture->trace, fixture->time);
	assert_int_equal(fixture->flight->close(fixture->flight, &size), 0);
}

static void clean_up(struct fixture *fixture)
{
	trace_files__deinit(&fixture->files);
	unlink(fixture->path);
	unlink(fixture->dump_path);
	assert_int_equal(rmdir(fixture->folder), 0);
	free(fixture->folder);
	free(fixture->path);
	free(fixture->dump_path);
	vec_free(&fixture->options.triggers);
}

static void on_span(void *context, struct span *span)
{
	struct findings *findings = context;

	findings->tasks += !span->cut;
	findings->unnamed += strcmp(span->label->name, "r") != 0;
	if (span->end - span->start > findings->longest) {
		findings->longest = span->end - span->start;
		findings->blocked = span->state_ns[STATE_BLOCKED];
	}
}

static void on_state(void *context, const struct stretch *state)
{
	if (state->waker)
		((struct findings *)context)->waker = state->waker->tid;
}

static struct findings read_any_trace(const char *path, bool is_complete)
{
	struct timeline *timeline = timeline__new(NULL);
	struct findings findings = {};
	struct observer observer = { &findings, .span_end = on_span, .stretch = on_state };
	struct trace_reader *reader;

	assert_int_equal(open_as_trace(path, &reader), 0);
	assert_int_equal(timeline__play(timeline, reader, &observer), 0);
	assert_int_equal(timeline__summary(timeline)->complete, is_complete);
	assert_int_equal(timeline__summary(timeline)->anomalies[ANOMALY_UNNAMED], findings.unnamed);
	timeline__free(timeline);
	trace_reader__close(reader);
	return findings;
}

static struct findings read_trace(const char *path)
{
	return read_any_trace(path, true);
}

static void break_off(struct destination_options options)
{
	struct fixture fixture = { .options = options, .seed = 1 };

	start(&fixture);
	serve(&fixture, 2 * REQUESTS_PER_ROUND);
	fixture.has_failed = true;
	serve(&fixture, 7);
	stop(&fixture);
	assert_int_equal(read_any_trace(fixture.path, !options.rotate_bytes).tasks,
			 2 * REQUESTS_PER_ROUND + 7);
	clean_up(&fixture);
}

static void a_failed_capture_keeps_its_pending_rounds(void **state)
{
	break_off((struct destination_options){ .flight_bytes = 1 << 20 });
	break_off((struct destination_options){ .rotate_bytes = 1 << 20 });
}

static void one_slow_request_in_a_million_fires_after_100_wraps(void **state)
{
	struct fixture fixture = { .options = { .flight_bytes = 4096 } };
	struct findings findings;

	vec_push(&fixture.options.triggers,
		 (struct trigger){ "r", WHOLE_DURATION, 300 * NS_PER_MS });
	start(&fixture);
	serve(&fixture, 900000);
	/* By the most that it ever held, which with a trigger is more than was asked for. */
	assert_in_range(fixture.most_held, 4096, (fixture.bytes_in - fixture.most_held) / 100);
	serve_slowly(&fixture);
	serve(&fixture, 99999);
	stop(&fixture);

	assert_int_equal(fixture.files.number, 1);
	findings = read_trace(fixture.dump_path);
	assert_in_range(findings.tasks, 4 * REQUESTS_PER_ROUND, 10 * REQUESTS_PER_ROUND);
	assert_int_equal(findings.unnamed, 0);
	assert_int_equal(findings.longest, 4 * ROUND_LENGTH + 3);
	assert_int_equal(findings.blocked, 4 * ROUND_LENGTH);
	assert_int_equal(findings.waker, BACKEND);
	clean_up(&fixture);
}

static void signals_in_a_row_do_not_hold_the_buffer(void **state)
{
	struct fixture fixture = { .options = { .flight_ns = 5 * ROUND_LENGTH } };
	const u64 wait = 20;
	char *second_dump;

	start(&fixture);
	fixture.flight->requested_at = MADE_UP_START + wait * ROUND_LENGTH;
	while (fixture.flight->requested_at)
		serve(&fixture, 1);
	fixture.flight->requested_at = MADE_UP_START + fixture.time;
	stop(&fixture);

	second_dump = xasprintf("%s.2", fixture.path);
	assert_int_equal(read_trace(fixture.dump_path).tasks, wait);
	/* The five rounds of the buffer, and one that had yet to settle. */
	assert_int_equal(read_trace(second_dump).tasks, 6);
	unlink(second_dump);
	free(second_dump);
	clean_up(&fixture);
}

static void define_long_names(struct fixture *fixture, u32 first_id, u32 count)
{
	static u64 words[500];
	struct record_names *record = (void *)words;
	struct name_entry *entry = (void *)record->entries;
	struct chunk_builder builder;

	chunk_builder__init(&builder, fixture->trace.cpus[0].sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	*record = (struct record_names){ .head = { RECORD_HEAD(RECORD_NAMES, words) },
					 .pid = GREEDY_PID };
	for (u32 id = first_id; id < first_id + count; id++) {
		*entry = (struct name_entry){ .words = (sizeof(words) - sizeof(*record)) / 8,
					      .kind = NAME_STRING,
					      .id = id };
		strcpy(entry->text, "r");
		assert_int_equal(chunk_builder__add(&builder, &record->head), 0);
	}
	assert_int_equal(chunk_builder__flush(&builder), 0);
	chunk_builder__deinit(&builder);
}

static void add_greedy_task(struct fixture *fixture, u64 sequence, u32 name)
{
	u64 words[sizeof(struct record_batch) / 8 + 2];
	struct record_batch *batch = (void *)words;
	u64 time = MADE_UP_START + fixture->time + 1;

	*batch = (struct record_batch){ .head = { RECORD_HEAD(RECORD_BATCH, words), GREEDY_PID,
						  time },
					.pid = GREEDY_PID,
					.sequence = sequence,
					.base = time,
					.count = 2 };
	batch->words[0] = (u64)OP_SHORT_BEGIN << EVENT_OP_SHIFT | (u64)name << EVENT_NAME_SHIFT;
	batch->words[1] = end_word(0);
	assert_int_equal(chunk_builder__add(&fixture->trace.cpus[1], &batch->head), 0);
}

static u64 bytes_of_definitions(const char *path)
{
	struct trace_reader *reader;
	struct chunk chunk;
	u64 bytes = 0;

	assert_int_equal(open_as_trace(path, &reader), 0);
	while (trace_reader__next(reader, CHUNK_KIND_BIT(CHUNK_DEFINITIONS), &chunk) > 0)
		bytes += chunk.header.size;
	trace_reader__close(reader);
	return bytes;
}

static void a_flood_of_names_is_cut_and_spares_the_others(void **state)
{
	struct fixture fixture = { .options = { .flight_ns = ROUND_LENGTH } };
	const u32 names_per_round = 4000, rounds = 12; /* 192 MB */
	struct findings findings;

	start(&fixture);
	for (u32 round = 0; round < rounds + 4; round++) {
		if (round < rounds)
			define_long_names(&fixture, 1 + round * names_per_round, names_per_round);
		add_greedy_task(&fixture, 2 * (u64)round, 1);
		serve(&fixture, 1);
	}
	add_greedy_task(&fixture, 2 * (u64)(rounds + 4), rounds * names_per_round);
	serve(&fixture, 100);
	stop(&fixture);

	assert_in_range(bytes_of_definitions(fixture.path), 100 << 20, 128 << 20);
	findings = read_trace(fixture.path);
	assert_true(findings.tasks > 100);
	assert_int_equal(findings.unnamed, 1);
	clean_up(&fixture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_slow_request_in_a_million_fires_after_100_wraps),
		cmocka_unit_test(signals_in_a_row_do_not_hold_the_buffer),
		cmocka_unit_test(a_failed_capture_keeps_its_pending_rounds),
		cmocka_unit_test(a_flood_of_names_is_cut_and_spares_the_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
