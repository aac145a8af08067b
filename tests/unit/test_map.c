// SPDX-License-Identifier: BSD-3-Clause
#include "testing.h"

#include "util/map.h"

#define KEYS 300

static void an_empty_map_answers(void **state)
{
	struct map map = {};

	assert_null(map__get(&map, 0));
	assert_null(map__remove(&map, 0));
	map__free(&map);
}

static void a_map_agrees_with_an_array(void **state)
{
	static char values[16];
	void *expected[KEYS] = {};
	struct map map = {};
	size_t count = 0, walked = 0;
	u64 seed = 3;

	for (int round = 0; round < 200000; round++) {
		u64 slot = random_below(&seed, KEYS), key = slot << 48;
		void *value = random_below(&seed, 3) ? &values[round % sizeof(values)] : NULL;

		assert_ptr_equal(map__get(&map, key), expected[slot]);
		assert_ptr_equal(value ? map__put(&map, key, value) : map__remove(&map, key),
				 expected[slot]);
		count += !!value - !!expected[slot];
		expected[slot] = value;
		assert_int_equal(map.count, count);
	}
	map_for_each(entry, &map) {
		assert_ptr_equal(entry->value, expected[entry->key >> 48]);
		walked++;
	}
	assert_int_equal(walked, count);
	map__free(&map);
}

static void a_hash_depends_on_every_byte(void **state)
{
	char bytes[40] = "";
	u64 zeros = hash_bytes(bytes, sizeof(bytes));

	assert_int_not_equal(hash_bytes(bytes, sizeof(bytes) - 1), zeros);
	for (size_t i = 0; i < sizeof(bytes); i++) {
		bytes[i] = 1;
		assert_int_not_equal(hash_bytes(bytes, sizeof(bytes)), zeros);
		bytes[i] = 0;
	}
	assert_int_equal(hash_bytes(bytes, sizeof(bytes)), zeros);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_empty_map_answers),
		cmocka_unit_test(a_map_agrees_with_an_array),
		cmocka_unit_test(a_hash_depends_on_every_byte),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
