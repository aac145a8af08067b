// SPDX-License-Identifier: BSD-3-Clause
#include "testing.h"

#include "analyze/stats/stats.h"

/* Adds an ascending series in a scrambled order, and compares every percentile with the truth. */
static void check_percentiles(u64 count, u32 bits, u64 *seed)
{
	const u64 prime = 1000003;
	struct distribution distribution = {};
	u64 *sorted = xcalloc(count, sizeof(*sorted));

	for (u64 i = 0; i < count; i++)
		sorted[i] = (i ? sorted[i - 1] : 0) + random_magnitude(seed, 1 + bits * i / count);
	for (u64 i = 0; i < count; i++)
		distribution__add(&distribution, sorted[(i + count / 2) * prime % count]);
	for (u32 percent = 1; percent <= 100; percent++) {
		u64 truth = sorted[(count * percent + 99) / 100 - 1];
		u64 slack = count <= DISTRIBUTION_EXACT_LIMIT ? 0 : truth / 128;

		assert_in_range(distribution__percentile(&distribution, percent), truth - slack,
				truth + slack);
	}
	assert_int_equal(distribution.max, sorted[count - 1]);
	distribution__free(&distribution);
	free(sorted);
}

static void percentiles_are_exact_and_then_close(void **state)
{
	static const u64 counts[] = {
		1, 2, 3, 100, DISTRIBUTION_EXACT_LIMIT, DISTRIBUTION_EXACT_LIMIT + 1, 50000
	};
	u64 seed = 5;

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		for (u32 bits = 0; bits <= 45; bits += 9)
			check_percentiles(counts[i], bits, &seed);
}

static void buckets_reach_both_extremes(void **state)
{
	struct distribution distribution = {};

	assert_int_equal(distribution__percentile(&distribution, 50), 0);
	for (int i = 0; i < 2000; i++)
		distribution__add(&distribution, 5000);
	for (int i = 0; i < 2000; i++)
		distribution__add(&distribution, i % 2 ? UINT64_MAX : 0);
	assert_int_equal(distribution__percentile(&distribution, 25), 0);
	assert_in_range(distribution__percentile(&distribution, 50), 4961, 5039);
	assert_in_range(distribution__percentile(&distribution, 99), UINT64_MAX / 128 * 127,
			UINT64_MAX);
	distribution__free(&distribution);
}

static void end_span(struct stats *stats, const struct label *label, s64 running, s64 blocked,
		     u32 cut)
{
	struct observer observer = stats__observer(stats);
	struct span span = {
		.label = label,
		.start = 1000,
		.end = 1000 + running + blocked,
		.cut = cut,
		.children_ns = 5,
		.state_ns = { [STATE_RUNNING] = running, [STATE_BLOCKED] = blocked },
	};

	observer.span_end(observer.context, &span);
}

static void cut_spans_are_counted_apart(void **state)
{
	const struct label label = { "app", "step", 0 };
	struct stats stats = {};
	struct span_stats *row;

	end_span(&stats, &label, 10, 20, 0);
	end_span(&stats, &label, 9999, 0, CUT_END);
	end_span(&stats, &label, 40, 0, 0);
	assert_int_equal(stats.spans.count, 1);
	row = stats.spans.items[0];
	assert_int_equal(row->durations.count, 2);
	assert_int_equal(row->cut, 1);
	assert_int_equal(span_stats__total(row), 70);
	assert_int_equal(row->self_ns, 60);
	assert_int_equal(row->state_ns[STATE_BLOCKED], 20);
	assert_int_equal(row->durations.max, 40);
	stats__free(&stats);
}

static void rows_sort_by_total_and_then_by_name(void **state)
{
	const struct label b = { "app", "b", 1000000 }, a = { "app", "a", 3 },
			   big = { "z", "z", 4 };
	struct stats stats = {};

	end_span(&stats, &b, 10, 0, 0);
	end_span(&stats, &a, 10, 0, 0);
	end_span(&stats, &big, 11, 0, 0);
	stats__sort(&stats);
	assert_int_equal(stats.spans.count, 3);
	assert_ptr_equal(stats.spans.items[0]->label, &big);
	assert_ptr_equal(stats.spans.items[1]->label, &a);
	assert_ptr_equal(stats.spans.items[2]->label, &b);
	stats__free(&stats);
}

static void markers_and_groups_are_tallied_apart(void **state)
{
	static const enum point_kind kinds[] = { POINT_MARKER, POINT_GROUP, POINT_MARKER,
						 POINT_ID };
	const struct label label = { "app", "tick", 0 };
	struct stats stats = {};
	struct observer observer = stats__observer(&stats);

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		observer.point(observer.context,
			       &(struct point){ .kind = kinds[i], .label = &label });
	assert_int_equal(stats.markers.rows.items[0]->count, 2);
	assert_int_equal(stats.groups.rows.items[0]->count, 1);
	assert_int_equal(stats.spans.count, 0);
	stats__free(&stats);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_are_exact_and_then_close),
		cmocka_unit_test(buckets_reach_both_extremes),
		cmocka_unit_test(cut_spans_are_counted_apart),
		cmocka_unit_test(rows_sort_by_total_and_then_by_name),
		cmocka_unit_test(markers_and_groups_are_tallied_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
