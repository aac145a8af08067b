// SPDX-License-Identifier: BSD-3-Clause
#include "store/builder.h"
#include "store/rounds.h"
#include "tests/unit/testing.h"

struct taken {
	u32 kinds[4]; /* a bit for each kind of chunk, by round */
	size_t count;
};

static int take(void *context, struct round *round)
{
	struct taken *taken = context;

	assert_true(taken->count < ARRAY_SIZE(taken->kinds));
	vec_for_each(chunk, &round->list.chunks)
		taken->kinds[taken->count] |= 1U << (*chunk)->header.kind;
	taken->count++;
	round__release(round);
	return 0;
}

static int add(void *rounds, const struct chunk *chunk)
{
	return rounds__add(rounds, chunk);
}

static void write_record(struct chunk_sink sink, enum chunk_kind kind, u64 time)
{
	struct record_at_stack record = { .head = { RECORD_HEAD(RECORD_SAMPLE, record), 1, time } };
	struct chunk_builder builder;

	chunk_builder__init(&builder, sink, kind, 0);
	assert_int_equal(
		chunk_builder__add(&builder, &record.head) ?: chunk_builder__flush(&builder), 0);
	chunk_builder__deinit(&builder);
}

static void a_straggler_takes_its_definitions_along(void **state)
{
	struct taken taken = {};
	struct rounds rounds = { .take = take, .context = &taken };
	struct chunk_sink sink = { add, &rounds };

	write_clock_chunk(&sink, &(struct clock_point){ .monotonic = 100 }, 100);
	write_record(sink, CHUNK_DEFINITIONS, 90);
	write_record(sink, CHUNK_EVENTS, 90);
	write_end_chunk(&sink, 200);
	assert_int_equal(taken.count, 2);
	assert_int_equal(taken.kinds[0],
			 1 << CHUNK_CLOCK | 1 << CHUNK_DEFINITIONS | 1 << CHUNK_EVENTS);
	assert_int_equal(taken.kinds[1], 1 << CHUNK_END);
	rounds__deinit(&rounds);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_straggler_takes_its_definitions_along),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
