// SPDX-License-Identifier: BSD-3-Clause
#include "tests/unit/testing.h"
#include "tests/unit/trace_builder.h"
#include "timeline/timeline.h"

#define THREAD 101
#define TICKS_PER_NS 3
#define BIG_CHUNKS 12
#define BIG_BATCH 16384

static void add_clock_point(struct made_up_trace *trace, u64 time)
{
	u64 now = MADE_UP_START + time;
	struct clock_point point = { now * TICKS_PER_NS, now, now, now, now };

	assert_int_equal(write_clock_chunk(&trace->cpus[0].sink, &point, now), 0);
}

/* A batch of one event, which the CPU's counter stamped. Times are in milliseconds. */
static void add_event(struct made_up_trace *trace, u32 cpu, u64 sequence, u64 word, u64 time,
		      u64 copied)
{
	u64 words[sizeof(struct record_batch) / 8 + 1];
	struct record_batch *record = (void *)words;

	*record = (struct record_batch){
		.head = { RECORD_HEAD(RECORD_BATCH, words), THREAD,
			  MADE_UP_START + copied * NS_PER_MS },
		.pid = MADE_UP_PID,
		.sequence = sequence,
		.base = (MADE_UP_START + time * NS_PER_MS) * TICKS_PER_NS,
		.count = 1,
		.clock = BATCH_CLOCK_COUNTER,
	};
	record->words[0] = word;
	assert_int_equal(chunk_builder__add(&trace->cpus[cpu], &record->head), 0);
}

/* A batch's first event is stamped before the batch ahead of it is copied. */
static void test_batches_keep_their_order_before_the_counter_has_a_rate(void **state)
{
	struct timeline *timeline = timeline__new(&(struct filter){});
	struct trace_reader *reader;
	struct made_up_trace trace;

	made_up__begin(&trace, "ab");
	add_clock_point(&trace, 0);
	add_event(&trace, 0, 0, begin_word(1, 0), 10, 20);
	add_event(&trace, 1, 1, begin_word(2, 0), 20, 31);
	add_event(&trace, 0, 2, end_word(0), 30, 40);
	add_event(&trace, 0, 3, end_word(0), 40, 50);
	for (u32 cpu = 0; cpu < MADE_UP_CPUS; cpu++)
		assert_int_equal(chunk_builder__flush(&trace.cpus[cpu]), 0);
	add_clock_point(&trace, 100 * NS_PER_MS);
	/* The point that this adds is no later than the last, so it is passed over. */
	assert_int_equal(
		trace_reader__open_fd(made_up__end(&trace, 100 * NS_PER_MS), "made up", &reader),
		0);

	assert_int_equal(timeline__play(timeline, reader, &(struct observer){}), 0);
	assert_int_equal(timeline__summary(timeline)->itt_events, 4);
	assert_int_equal(timeline__summary(timeline)->anomalies[ANOMALY_STRAY_END], 0);
	timeline__free(timeline);
	trace_reader__close(reader);
}

/* Each CPU has a thread with a task every 2 ns, in chunks big enough to be decoded ahead. */
static struct trace_reader *make_big_chunks(bool has_malformed_one)
{
	static u64 words[BIG_BATCH];
	struct trace_reader *reader;
	struct made_up_trace trace;

	made_up__begin(&trace, "a");
	for (u32 i = 0; i < BIG_BATCH; i++)
		words[i] = i % 2 ? end_word(i) : begin_word(1, i);
	for (u32 cpu = 0; cpu < MADE_UP_CPUS; cpu++) {
		for (u64 i = 0; i < BIG_CHUNKS; i++) {
			made_up__batch(&trace, cpu, THREAD + cpu, i * BIG_BATCH, (s64)i * BIG_BATCH,
				       words, BIG_BATCH);
			assert_int_equal(chunk_builder__flush(&trace.cpus[cpu]), 0);
		}
	}
	if (has_malformed_one) {
		struct chunk chunk = { { .kind = CHUNK_EVENTS,
					 .codec = CODEC_RECORDS,
					 .size = sizeof(words),
					 .stored_size = sizeof(words),
					 .first_ns = MADE_UP_START + 3 * BIG_BATCH },
				       words };

		chunk__seal(&chunk);
		assert_int_equal(chunk_sink__write(&trace.cpus[0].sink, &chunk), 0);
	}
	assert_int_equal(trace_reader__open_fd(made_up__end(&trace, NS_PER_MS), "made up", &reader),
			 0);
	return reader;
}

static void check_order(void *latest, struct span *span)
{
	assert_in_range(span->end, *(s64 *)latest, INT64_MAX);
	*(s64 *)latest = span->end;
}

static void test_big_chunks_play_whole_and_in_order(void **state)
{
	for (int malformed = 0; malformed < 2; malformed++) {
		struct trace_reader *reader = make_big_chunks(malformed);
		struct timeline *timeline = timeline__new(NULL);
		const struct trace_summary *summary = timeline__summary(timeline);
		s64 latest = 0;
		const struct observer observer = { &latest, .span_end = check_order };

		assert_int_equal(timeline__play(timeline, reader, &observer), 0);
		assert_int_equal(summary->itt_events, MADE_UP_CPUS * BIG_CHUNKS * BIG_BATCH);
		assert_int_equal(summary->anomalies[ANOMALY_MALFORMED], malformed);
		assert_int_equal(summary->complete, !malformed);
		timeline__free(timeline);
		trace_reader__close(reader);
	}
}

static void test_a_range_may_end_while_a_chunk_is_being_decoded(void **state)
{
	struct timeline *timeline = timeline__new(&(struct filter){ .to = 2 * BIG_BATCH });
	struct trace_reader *reader = make_big_chunks(false);

	assert_int_equal(timeline__play(timeline, reader, &(struct observer){}), 0);
	assert_int_equal(timeline__summary(timeline)->itt_events, MADE_UP_CPUS * 2 * BIG_BATCH);
	timeline__free(timeline);
	trace_reader__close(reader);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_batches_keep_their_order_before_the_counter_has_a_rate),
		cmocka_unit_test(test_big_chunks_play_whole_and_in_order),
		cmocka_unit_test(test_a_range_may_end_while_a_chunk_is_being_decoded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
