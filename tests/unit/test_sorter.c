// SPDX-License-Identifier: BSD-3-Clause
#include "store/sorter.h"
#include "tests/unit/testing.h"
#include "tests/unit/trace_builder.h"
#include "timeline/timeline.h"
#include "util/file.h"

#define THREADS 8
#define STEPS 200
#define STEP (100 * NS_PER_MS)

typedef VEC(struct chunk *) chunk_vec;

static int collect(void *context, const struct chunk *chunk)
{
	vec_push((chunk_vec *)context, chunk__clone(chunk));
	return 0;
}

static void free_chunks(chunk_vec *chunks)
{
	vec_for_each(chunk, chunks)
		free(*chunk);
	vec_free(chunks);
}

static void shuffle(chunk_vec *chunks, u64 seed)
{
	for (size_t i = chunks->count; i > 1; i--) {
		struct chunk **other = &chunks->items[random_below(&seed, i)], *chunk = *other;

		*other = chunks->items[i - 1];
		chunks->items[i - 1] = chunk;
	}
}

/* Frees the chunks. */
static void sort_into(chunk_vec *chunks, struct chunk_sink out)
{
	struct sorter *sorter;
	struct chunk_sink in;

	assert_int_equal(sorter__new(&sorter), 0);
	in = sorter__sink(sorter);
	vec_for_each(chunk, chunks)
		assert_int_equal(chunk_sink__write(&in, *chunk), 0);
	assert_int_equal(sorter__write(sorter, out), 0);
	sorter__free(sorter);
	free_chunks(chunks);
}

/* `label` goes where the sorter does not look. */
static void add_chunk(chunk_vec *chunks, enum chunk_kind kind, u64 time, u32 label, u32 size)
{
	struct chunk chunk = { .header = { .kind = kind,
					   .cpu = label,
					   .stored_size = size,
					   .first_ns = time,
					   .last_ns = time + 5 },
			       .payload = xcalloc(1, size + 1) };

	chunk__seal(&chunk);
	collect(chunks, &chunk);
	free((void *)chunk.payload);
}

static void test_kinds_come_in_order_and_ties_stay(void **state)
{
	chunk_vec in = {}, out = {};

	add_chunk(&in, CHUNK_END, 30, 0, 0);
	add_chunk(&in, CHUNK_EVENTS, 90, 7, 8);
	add_chunk(&in, CHUNK_EVENTS, 40, 4, 3);
	add_chunk(&in, CHUNK_DEFINITIONS, 80, 2, 16);
	add_chunk(&in, CHUNK_HOST, 20, 1, 1);
	add_chunk(&in, CHUNK_EVENTS, 40, 5, 0);
	add_chunk(&in, CHUNK_DEFINITIONS, 10, 3, 16);
	add_chunk(&in, CHUNK_END, 50, 0, 0);
	add_chunk(&in, CHUNK_CLOCK, 999, 0, 7); /* too short to hold a point */
	add_chunk(&in, CHUNK_EVENTS, 40, 6, 8);
	add_chunk(&in, CHUNK_HOST, 10, 0, 9);
	sort_into(&in, (struct chunk_sink){ collect, &out });

	assert_int_equal(out.count, 9);
	for (u32 i = 0; i < 8; i++) {
		assert_int_equal(out.items[i]->header.cpu, i);
		assert_true(chunk__payload_is_valid(out.items[i]));
	}
	assert_int_equal(out.items[8]->header.kind, CHUNK_END);
	assert_int_equal(out.items[8]->header.last_ns, 95);
	free_chunks(&out);
}

static void test_promises_are_frequent_and_kept_without_any_point(void **state)
{
	chunk_vec in = {}, out = {};
	u64 promise = 0, held = 0;

	for (u32 i = 0; i < 100; i++)
		add_chunk(&in, CHUNK_EVENTS, NS_PER_S + i * STEP, i, 100000);
	shuffle(&in, 1);
	sort_into(&in, (struct chunk_sink){ collect, &out });

	vec_for_each(chunk, &out) {
		const struct chunk_header *header = &(*chunk)->header;

		assert_int_not_equal(header->kind, CHUNK_END);
		assert_true(header->first_ns > promise);
		if (header->kind == CHUNK_CLOCK)
			promise = header->last_ns;
		held = header->kind == CHUNK_CLOCK ? 0 : held + header->stored_size;
		assert_true(held < 2 << 20);
	}
	free_chunks(&out);
}

/* The counter's rate changes at each step, so only the points around a reading convert it. */
static u64 counter_at(u64 step)
{
	return NS_PER_S + step / 2 * 6 * STEP + step % 2 * 2 * STEP;
}

/* One task in each of `steps` steps, which starts `tid` microseconds into it. */
static void add_tasks(struct chunk_sink sink, u32 tid, u64 first_step, u64 steps)
{
	struct record_batch *batch = xmalloc(sizeof(*batch) + 16);
	struct chunk_builder builder;

	chunk_builder__init(&builder, sink, CHUNK_EVENTS, CHUNK_NO_CPU);
	for (u64 step = first_step; step < first_step + steps; step++) {
		u32 rate = step % 2 ? 4 : 2;

		*batch = (struct record_batch){ .head = { RECORD_BATCH, sizeof(*batch) / 8 + 2, tid,
							  MADE_UP_START + step * STEP + STEP / 2 },
						.pid = MADE_UP_PID,
						.sequence = step * 2,
						.base = counter_at(step),
						.count = 2,
						.clock = BATCH_CLOCK_COUNTER };
		batch->words[0] = begin_word(1, tid * 1000 * rate);
		batch->words[1] = end_word((tid * 1000 + 500) * rate);
		assert_int_equal(chunk_builder__add(&builder, &batch->head), 0);
	}
	assert_int_equal(chunk_builder__flush(&builder), 0);
	chunk_builder__deinit(&builder);
	free(batch);
}

static void check_next_task(void *context, struct span *span)
{
	s64 *count = context;

	assert_int_equal(span->start, MADE_UP_START + *count / THREADS * STEP +
					      (*count % THREADS + 1) * NS_PER_US);
	assert_int_equal(span->end - span->start, 500);
	++*count;
}

static void test_shuffled_chunks_play_in_order_at_their_exact_times(void **state)
{
	static const u64 steps_per_chunk[THREADS] = { 1, 1, 2, 4, 5, 10, 20, 25 };
	struct trace_writer writer = { .fd = open_temporary_file(), .name = "sorted" };
	struct timeline *timeline = timeline__new(NULL);
	chunk_vec chunks = {};
	struct chunk_sink sink = { collect, &chunks };
	struct trace_reader *reader;
	s64 count = 0;

	write_host_chunk(&sink, MADE_UP_START, (const char *[]){ NULL });
	write_end_chunk(&sink, MADE_UP_START);
	for (u64 step = 0; step <= STEPS; step++)
		write_clock_chunk(&sink,
				  &(struct clock_point){ .counter = counter_at(step),
							 .monotonic = MADE_UP_START + step * STEP },
				  INT64_MAX);
	for (u32 thread = 0; thread < THREADS; thread++)
		for (u64 step = 0; step < STEPS; step += steps_per_chunk[thread])
			add_tasks(sink, thread + 1, step, steps_per_chunk[thread]);
	shuffle(&chunks, 2);
	sort_into(&chunks, trace_writer__sink(&writer));

	assert_int_equal(trace_reader__open_fd(writer.fd, writer.name, &reader), 0);
	assert_int_equal(timeline__play(timeline, reader,
					&(struct observer){ .context = &count,
							    .span_end = check_next_task }),
			 0);
	assert_int_equal(count, THREADS * STEPS);
	assert_true(timeline__summary(timeline)->complete);
	timeline__free(timeline);
	trace_reader__close(reader);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_kinds_come_in_order_and_ties_stay),
		cmocka_unit_test(test_promises_are_frequent_and_kept_without_any_point),
		cmocka_unit_test(test_shuffled_chunks_play_in_order_at_their_exact_times),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
