// SPDX-License-Identifier: BSD-3-Clause
#include "testing.h"

#include "analyze/stats/breakdown.h"

static void check_bins(u32 count, u32 bits, u64 *seed)
{
	struct distribution distribution = {};
	u64 *values = xcalloc(count + 1, sizeof(*values)), total = 0;
	struct duration_bins bins;

	for (u32 i = 0; i < count; i++) {
		values[i] = random_magnitude(seed, bits);
		distribution__add(&distribution, values[i]);
	}
	distribution__bin(&distribution, &bins);
	for (struct duration_bin *bin = bins.bins; bin < bins.bins + bins.count; bin++) {
		u64 inside = 0;

		for (u32 i = 0; i < count; i++)
			inside += values[i] >= bin->from && values[i] < bin->to;
		assert_int_equal(bin->count, inside);
		total += inside;
	}
	assert_int_equal(total, count);
	distribution__free(&distribution);
	free(values);
}

static void bins_are_exact(void **state)
{
	static const u32 counts[] = { 0, 1, 2, 50, DISTRIBUTION_EXACT_LIMIT, 3000 };
	u64 seed = 3;

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		for (u32 bits = 1; bits <= 64; bits += 7)
			check_bins(counts[i], bits, &seed);
}

static void percentiles_give_way_when_memory_is_short(void **state)
{
	const u32 values = 4000, each = 600;
	const struct label label = { "test", "task", 0 };
	struct breakdown breakdown = { .options.argument = "size" };
	struct observer observer = breakdown__observer(&breakdown);
	size_t lacking = 0;

	for (u32 i = 0; i < values * each; i++) {
		u32 size = i % values;
		struct argument argument = { .key = "size",
					     .value = { VALUE_U32, 1, &size, false } };
		struct span span = { .label = &label, .end = i / values, .arguments = &argument };

		observer.span_end(observer.context, &span);
	}
	assert_int_equal(breakdown.roots.count, values);
	vec_for_each(row, &breakdown.roots) {
		struct distribution *durations = &(*row)->stats.durations;

		assert_int_equal(durations->count, each);
		assert_int_equal(durations->max, each - 1);
		if ((*row)->lacks_percentiles)
			lacking++;
		else
			assert_int_equal(distribution__percentile(durations, 50), each / 2 - 1);
	}
	assert_in_range(lacking, 1, values / 2);
	breakdown__free(&breakdown);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bins_are_exact),
		cmocka_unit_test(percentiles_give_way_when_memory_is_short),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
