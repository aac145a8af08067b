// SPDX-License-Identifier: BSD-3-Clause
#include "store/codec.h"
#include "tests/unit/testing.h"
#include "tests/unit/trace_builder.h"

#define MAX_WORDS 4096

/* Batches of plausible events and of noise, among records of any kind. Returns the words used. */
static size_t make_records(u64 *seed, u64 *words, struct encoder *encoder)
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
		encoder__add(encoder, record);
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
		size_t used = make_records(&seed, words, encoder);
		struct record_cursor cursor;
		struct chunk chunk = {};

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_any_records_come_back_unchanged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
