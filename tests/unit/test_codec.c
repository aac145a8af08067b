// SPDX-License-Identifier: BSD-3-Clause
#include "store/codec.h"
#include "tests/unit/testing.h"
#include "tests/unit/trace_builder.h"
#include "util/file.h"
#include "util/vec.h"

#define MAX_WORDS 4096

/* Batches of plausible events and of noise, among records of any kind. Returns the words used. */
static size_t make_records(u64 *seed, u64 *words)
{
	size_t used = 0, size;

	while (used + (size = 2 + random_magnitude(seed, 9)) <= MAX_WORDS) {
		struct record *record = (struct record *)(words + used);
		bool is_noise = random_below(seed, 2);
		u32 ticks = 0;

		for (size_t i = 0; i < size; i++) {
			ticks = event_ticks(ticks + random_magnitude(seed, 12));
			words[used + i] = is_noise ? random_next(seed)
						   : begin_word(random_magnitude(seed, 10), ticks);
		}
		record->kind = random_below(seed, 2) ? RECORD_BATCH : random_below(seed, 20);
		record->words = size;
		used += size;
	}
	return used;
}

static void test_any_records_come_back_unchanged(void **state)
{
	static u64 words[MAX_WORDS], decoded[MAX_WORDS];
	struct encoder *encoder = encoder__new();
	struct decoder *decoder = decoder__new();
	u64 seed = 1;

	for (int round = 0; round < 300; round++) {
		size_t used = make_records(&seed, words);
		struct record_cursor cursor = { words, words + used };
		struct chunk chunk = {};

		while (cursor.at < cursor.end)
			encoder__add(encoder, record_cursor__next(&cursor));
		encoder__finish(encoder, &chunk);
		assert_true(decoder__decode(decoder, &chunk, decoded, &cursor));
		assert_int_equal(cursor.end - cursor.at, used);
		assert_memory_equal(decoded, words, used * 8);
		chunk.header.stored_size -= 1 + random_below(&seed, chunk.header.stored_size);
		assert_false(decoder__decode(decoder, &chunk, decoded, &cursor));
	}
	encoder__free(encoder);
	decoder__free(decoder);
}

/* Writes to the CPUs in turns of random length, and notes what each was given. */
static int write_streams(u64 seed, byte_vec streams[MADE_UP_CPUS])
{
	struct trace_writer writer = { .fd = open_temporary_file(), .name = "made up" };
	struct chunk_sink sink = trace_writer__sink(&writer);
	struct chunk_builder builders[MADE_UP_CPUS];
	static u64 words[MAX_WORDS];

	assert_int_equal(write_host_chunk(&sink, MADE_UP_START, (const char *[]){ NULL }), 0);
	for (u32 cpu = 0; cpu < MADE_UP_CPUS; cpu++)
		chunk_builder__init(&builders[cpu], sink, CHUNK_EVENTS, cpu);
	for (int turn = 0; turn < 400; turn++) {
		struct record_cursor cursor = { words, words + make_records(&seed, words) };
		u32 cpu = random_below(&seed, MADE_UP_CPUS);

		vec_append(&streams[cpu], words, (cursor.end - words) * 8);
		while (cursor.at < cursor.end)
			assert_int_equal(
				chunk_builder__add(&builders[cpu], record_cursor__next(&cursor)),
				0);
		/* The later turns leave it to the builders to find their chunks full. */
		if (turn < 100 && random_below(&seed, 2))
			assert_int_equal(chunk_builder__flush(&builders[cpu]), 0);
	}
	for (u32 cpu = 0; cpu < MADE_UP_CPUS; cpu++) {
		assert_int_equal(chunk_builder__flush(&builders[cpu]), 0);
		chunk_builder__deinit(&builders[cpu]);
	}
	assert_int_equal(write_end_chunk(&sink, MADE_UP_START), 0);
	return writer.fd;
}

static void test_any_streams_come_back_from_a_file(void **state)
{
	byte_vec written[MADE_UP_CPUS] = {}, read[MADE_UP_CPUS] = {};
	struct decoder *decoder = decoder__new();
	struct trace_reader *reader;
	struct chunk chunk;

	assert_int_equal(trace_reader__open_fd(write_streams(1, written), "made up", &reader), 0);
	while (trace_reader__next(reader, CHUNK_KIND_BIT(CHUNK_EVENTS), &chunk) > 0) {
		u64 *words = xmalloc(chunk.header.size);
		struct record_cursor cursor;

		assert_true(decoder__decode(decoder, &chunk, words, &cursor));
		vec_append(&read[chunk.header.cpu], cursor.at, (cursor.end - cursor.at) * 8);
		free(words);
	}
	for (u32 cpu = 0; cpu < MADE_UP_CPUS; cpu++) {
		assert_int_equal(read[cpu].count, written[cpu].count);
		assert_memory_equal(read[cpu].items, written[cpu].items, written[cpu].count);
		vec_free(&written[cpu]);
		vec_free(&read[cpu]);
	}
	trace_reader__close(reader);
	decoder__free(decoder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_any_records_come_back_unchanged),
		cmocka_unit_test(test_any_streams_come_back_from_a_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
