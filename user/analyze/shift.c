// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/shift.h"

#include <math.h>

#define TESTS 2

struct observations {
	struct state_times items[SERIES_MAX_BATCHES];
	size_t count;
};

/*
 * The one-sided Mann-Whitney test, by the normal approximation. That, and leaving out the
 * correction for ties, both overstate the small values that matter here.
 */
static double rank_p_value(double wins, double first_count, double second_count)
{
	double pairs = first_count * second_count;
	double deviation = sqrt(pairs * (first_count + second_count + 1) / 12);

	return pairs ? erfc((wins - pairs / 2 - 0.5) / deviation / M_SQRT2) / 2 : 1;
}

static int compare_reals(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/*
 * Of the half whose totals are in the middle: outliers do not count, and the states still add up.
 */
static struct state_times middle_mean(const struct observations *side)
{
	double totals[SERIES_MAX_BATCHES], taken = 0;
	size_t quarter = side->count / 4;
	struct state_times mean = {};

	for (size_t i = 0; i < side->count; i++)
		totals[i] = state_times__total(&side->items[i]);
	qsort(totals, side->count, sizeof(*totals), compare_reals);
	for (size_t i = 0; i < side->count; i++) {
		double total = state_times__total(&side->items[i]);

		if (total < totals[quarter] || total > totals[side->count - 1 - quarter])
			continue;
		taken++;
		for (int state = 0; state < THREAD_STATES; state++)
			mean.ns[state] += (side->items[i].ns[state] - mean.ns[state]) / taken;
	}
	return mean;
}

static bool is_mostly_unknown(const struct state_times *times)
{
	return times->ns[STATE_UNKNOWN] > state_times__total(times) / 2;
}

static void attribute(struct shift *shift, struct state_times fast, struct state_times slow)
{
	shift->ns = state_times__total(&slow) - state_times__total(&fast);
	shift->cause = STATE_UNKNOWN;
	if (is_mostly_unknown(&fast) || is_mostly_unknown(&slow))
		return;
	for (int state = 0; state < STATE_UNKNOWN; state++)
		if (slow.ns[state] - fast.ns[state] > slow.ns[shift->cause] - fast.ns[shift->cause])
			shift->cause = state;
}

static struct shift test(const struct observations *fast, const struct observations *slow,
			 struct margin margin)
{
	double wins = 0, fast_count = (double)fast->count, slow_count = (double)slow->count;
	struct shift shift;

	for (size_t i = 0; i < fast->count; i++) {
		double time = state_times__total(&fast->items[i]);
		double allowed = time + fmax(time * margin.share, margin.ns);

		for (size_t j = 0; j < slow->count; j++)
			wins += state_times__total(&slow->items[j]) > allowed;
	}
	shift.p_value = TESTS * rank_p_value(wins, fast_count, slow_count);
	shift.best_p_value = TESTS * rank_p_value(fast_count * slow_count, fast_count, slow_count);
	attribute(&shift, middle_mean(fast), middle_mean(slow));
	return shift;
}

struct shift find_shift(const struct series *fast, const struct series *slow, struct margin margin)
{
	/* Durations are skewed, so the means of larger batches would rank higher by that alone. */
	u32 common_shift = MAX(fast->shift, slow->shift);
	struct observations first, second;
	struct shift typical, average;

	first.count = series__drawn(fast, first.items);
	second.count = series__drawn(slow, second.items);
	typical = test(&first, &second, margin);

	first.count = series__means(fast, common_shift, first.items);
	second.count = series__means(slow, common_shift, second.items);
	average = test(&first, &second, margin);

	average.best_p_value = typical.best_p_value;
	return average.p_value < typical.p_value ? average : typical;
}
