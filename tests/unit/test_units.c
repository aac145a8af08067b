// SPDX-License-Identifier: BSD-3-Clause
#include "testing.h"

#include "util/units.h"

static void integers_must_be_whole_and_in_range(void **state)
{
	static const char *const refused[] = {
		"", "-", " 1", "1 ", "+1", "1x", "0x1", "1.0", "11", "-11", "99999999999999999999"
	};
	s64 value = 0;

	assert_true(parse_integer("-10", -10, 10, &value));
	assert_int_equal(value, -10);
	assert_true(parse_integer("010", -10, 10, &value));
	assert_int_equal(value, 10);
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		assert_false(parse_integer(refused[i], -10, 10, &value));
}

static s64 duration(const char *text)
{
	s64 ns;

	return parse_duration(text, &ns) ? ns : -1;
}

static void durations_keep_every_nanosecond(void **state)
{
	assert_int_equal(duration("10ns"), 10);
	assert_int_equal(duration("250us"), 250000);
	assert_int_equal(duration("0.29ms"), 290000);
	assert_int_equal(duration(".5"), 500000000);
	assert_int_equal(duration("2m"), 120 * NS_PER_S);
	assert_int_equal(duration("1.5h"), 5400 * NS_PER_S);
	assert_int_equal(duration("1.00000000100000000000000000009s"), NS_PER_S + 1);
	assert_int_equal(duration("9223372036.854775807s"), INT64_MAX);
}

static void bad_durations_are_refused(void **state)
{
	static const char *const refused[] = { "",
					       ".",
					       "s",
					       "-1s",
					       "1e3",
					       "nan",
					       "1sec",
					       "1 ",
					       "1.2.3",
					       "9223372036.854775808s",
					       "99999999999999999999ns" };

	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		assert_int_equal(duration(refused[i]), -1);
}

static s64 size(const char *text)
{
	u64 bytes;

	return parse_size(text, &bytes) ? (s64)bytes : -1;
}

static void sizes_are_in_powers_of_1024(void **state)
{
	static const char *const refused[] = {
		"", "M", "-1K", "1Ki", "1iB", "1X", "1MM", "9999999T"
	};

	assert_int_equal(size("7"), 7);
	assert_int_equal(size("7B"), 7);
	assert_int_equal(size("512KiB"), 512 << 10);
	assert_int_equal(size("64m"), 64 << 20);
	assert_int_equal(size("1.5GB"), 3 << 29);
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		assert_int_equal(size(refused[i]), -1);
}

static void rounding_carries_into_the_next_unit(void **state)
{
	assert_string_equal(format_duration(0).text, "0 ns");
	assert_string_equal(format_duration(999).text, "999 ns");
	assert_string_equal(format_duration(9996).text, "10.0 us");
	assert_string_equal(format_duration(999600).text, "1.00 ms");
	assert_string_equal(format_duration(-1250000).text, "-1.25 ms");
	assert_string_equal(format_duration(INT64_MIN).text, "-9223372037 s");
	assert_string_equal(format_size(1023).text, "1023 B");
	assert_string_equal(format_size((1 << 20) - 1).text, "1.0 MiB");
	assert_string_equal(format_size(UINT64_MAX).text, "16.0 EiB");
	assert_string_equal(format_share(1, 2000).text, "0.1%");
	assert_string_equal(format_share(UINT64_MAX - 1, UINT64_MAX).text, "100.0%");
	assert_string_equal(format_count(999).text, "999");
	assert_string_equal(format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

static void printed_durations_read_back(void **state)
{
	u64 seed = 1;

	for (int i = 0; i < 20000; i++) {
		s64 ns = (s64)random_magnitude(&seed, 60);

		assert_in_range(duration(format_duration(ns).text), ns - ns / 199, ns + ns / 199);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(integers_must_be_whole_and_in_range),
		cmocka_unit_test(durations_keep_every_nanosecond),
		cmocka_unit_test(bad_durations_are_refused),
		cmocka_unit_test(sizes_are_in_powers_of_1024),
		cmocka_unit_test(rounding_carries_into_the_next_unit),
		cmocka_unit_test(printed_durations_read_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
