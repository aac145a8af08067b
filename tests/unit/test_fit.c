// SPDX-License-Identifier: BSD-3-Clause
#include "merge/fit.h"
#include "testing.h"

#define OFFSET (7 * NS_PER_S)
#define DELAY 400

/* The wanted clock runs 40 ppm fast. */
static s64 truth(s64 time)
{
	return time + OFFSET + time / 25000;
}

static struct sync_mark mark_at(s64 time, s64 delay)
{
	return (struct sync_mark){ time + delay, truth(time) };
}

static s64 worst_miss(struct time_map *map, s64 end)
{
	s64 worst = 0;

	for (s64 time = NS_PER_S; time <= end; time += 10 * NS_PER_MS)
		worst = MAX(worst, llabs(time_map__at(map, time) - truth(time)));
	return worst;
}

static void any_one_lone_marker_may_be_delayed(void **state)
{
	static const s64 delays[] = { 20 * NS_PER_US, 300 * NS_PER_US, 40 * NS_PER_MS };

	for (int count = 5; count < 12; count++) {
		for (int late = 0; late < count * 3; late++) {
			struct sync_mark marks[12];
			struct time_map map = {};
			struct fit fit;

			for (int i = 0; i < count; i++)
				marks[i] = mark_at((i + 1) * NS_PER_S,
						   i == late / 3 ? delays[late % 3] : DELAY);
			fit = fit_marks(marks, count, 1, &map);
			assert_int_equal(fit.late, 1);
			assert_in_range(worst_miss(&map, count * NS_PER_S), 0, DELAY + 10);
			time_map__deinit(&map);
		}
	}
}

static void the_error_covers_what_is_missed(void **state)
{
	struct sync_mark marks[10];
	struct time_map map = {};
	struct fit fit;

	for (int i = 0; i < 5; i++) {
		marks[i] = mark_at(NS_PER_S + i * NS_PER_US * 100, i == 4 ? 3 * NS_PER_MS : 99500);
		marks[5 + i] = mark_at(3 * NS_PER_S + i * NS_PER_US, DELAY);
	}
	fit = fit_marks(marks, 10, 1, &map);
	assert_true(worst_miss(&map, 3 * NS_PER_S) <= fit.error);
	assert_in_range(fit.error, 0, 101 * NS_PER_US);
	time_map__deinit(&map);
}

static void one_marker_tells_neither_drift_nor_error(void **state)
{
	struct sync_mark mark = mark_at(NS_PER_S, 0);
	struct time_map map = {};
	struct fit fit = fit_marks(&mark, 1, 1, &map);

	assert_false(fit.has_drift);
	assert_int_equal(fit.error, ERROR_UNKNOWN);
	assert_int_equal(time_map__at(&map, 2 * NS_PER_S), truth(NS_PER_S) + NS_PER_S);
	time_map__deinit(&map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_one_lone_marker_may_be_delayed),
		cmocka_unit_test(the_error_covers_what_is_missed),
		cmocka_unit_test(one_marker_tells_neither_drift_nor_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
