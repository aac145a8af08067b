// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/shift.h"

#include <math.h>

/* Neighbouring instances are alike, so a million weigh no more than this many. */
#define MAX_OBSERVATIONS 64
/* For evidence that only supports a verdict, and so needs no correction for the number of tasks. */
#define SUPPORTING_LEVEL 0.05
/* How much stronger the evidence must be when it is only for some change, of whatever size. */
#define ANY_CHANGE_PENALTY 10

struct observations {
	struct state_times items[SERIES_MAX_BATCHES];
	size_t count; /* at most MAX_OBSERVATIONS */
};

/* Of all pairs of a fast and a slow time. */
struct wins {
	double fast_count, slow_count;
	double at_all; /* in which the slow one is longer */
	double by_margin;
};

/*
 * The one-sided Mann-Whitney test, by the normal approximation. That, and leaving out the
 * correction for ties, both overstate the small values that matter here.
 */
static double rank_p_value(const struct wins *wins, double count)
{
	double pairs = wins->fast_count * wins->slow_count;
	double deviation = sqrt(pairs * (wins->fast_count + wins->slow_count + 1) / 12);

	return pairs ? erfc((count - pairs / 2 - 0.5) / deviation / M_SQRT2) / 2 : 1;
}

static double count_pairs(const struct wins *wins)
{
	return wins->fast_count * wins->slow_count;
}

static bool exceeds(double fast, double slow, struct margin margin)
{
	return slow > fast + fmax(fast * margin.share, margin.ns);
}

static void add_pair(struct wins *wins, double fast, double slow, struct margin margin)
{
	wins->at_all += slow > fast;
	wins->by_margin += exceeds(fast, slow, margin);
}

static int compare_reals(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/*
 * Of the half whose totals are in the middle: outliers do not count, and the states still add up.
 */
static struct state_times middle_mean(const struct state_times *items, size_t count)
{
	double totals[SERIES_MAX_BATCHES], taken = 0;
	size_t quarter = (count + 1) / 4;
	struct state_times mean = {};

	for (size_t i = 0; i < count; i++)
		totals[i] = state_times__total(&items[i]);
	qsort(totals, count, sizeof(*totals), compare_reals);
	for (size_t i = 0; i < count; i++) {
		double total = state_times__total(&items[i]);

		if (total < totals[quarter] || total > totals[count - 1 - quarter])
			continue;
		taken++;
		for (int state = 0; state < THREAD_STATES; state++)
			mean.ns[state] += (items[i].ns[state] - mean.ns[state]) / taken;
	}
	return mean;
}

static double mean_of(const struct series *series)
{
	struct state_times mean = series__mean(series);

	return state_times__total(&mean);
}

struct run_summary summarize_run(const struct series *run)
{
	struct state_times drawn[SERIES_MAX_BATCHES];
	struct state_times typical = middle_mean(drawn, series__drawn(run, drawn));

	return (struct run_summary){ { [STATISTIC_TYPICAL] = state_times__total(&typical),
				       [STATISTIC_MEAN] = mean_of(run) } };
}

/*
 * Durations are skewed, so larger groups would rank higher by that alone. Both ways to observe
 * therefore take the other side into account, and use groups of one size.
 */
static void observe_typical(const struct series *series, const struct series *other,
			    struct observations *result)
{
	struct state_times drawn[SERIES_MAX_BATCHES];
	size_t count = series__drawn(series, drawn);
	size_t size = 1 + (MIN(count, other->count >> other->shift) - 1) / MAX_OBSERVATIONS;

	result->count = MIN(count / size, MAX_OBSERVATIONS);
	for (size_t i = 0; i < result->count; i++)
		result->items[i] = middle_mean(&drawn[i * count / result->count], size);
}

static void observe_means(const struct series *series, const struct series *other,
			  struct observations *result)
{
	u32 shift = MAX(series->shift, other->shift);

	while (MAX(series->count, other->count) >> shift > MAX_OBSERVATIONS)
		shift++;
	result->count = series__means(series, shift, result->items);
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

/*
 * A machine can be slow for a whole run, which no number of instances reveals. So most pairs of
 * runs must be on the side of the verdict, and for a shift, more of them than chance would give.
 */
static void check_runs(struct shift *shift, const struct timings *fast, const struct timings *slow,
		       enum statistic statistic, struct margin margin)
{
	struct wins wins = { (double)fast->runs.count, (double)slow->runs.count };
	double pairs = count_pairs(&wins);

	vec_for_each(first, &fast->runs)
		vec_for_each(second, &slow->runs)
			add_pair(&wins, first->ns[statistic], second->ns[statistic], margin);
	if (wins.by_margin > pairs / 2)
		shift->is_ruled_out = false;
	if (wins.by_margin <= pairs / 2 ||
	    (wins.at_all < pairs && rank_p_value(&wins, wins.at_all) > SUPPORTING_LEVEL))
		shift->p_value = 1;
}

static struct shift test(const struct timings *fast, const struct timings *slow,
			 enum statistic statistic, struct margin margin)
{
	__auto_type observe = statistic == STATISTIC_TYPICAL ? observe_typical : observe_means;
	struct observations first, second;
	struct shift shift;
	struct wins wins;
	double beyond;

	observe(&fast->series, &slow->series, &first);
	observe(&slow->series, &fast->series, &second);
	wins = (struct wins){ (double)first.count, (double)second.count };
	for (size_t i = 0; i < first.count; i++)
		for (size_t j = 0; j < second.count; j++)
			add_pair(&wins, state_times__total(&first.items[i]),
				 state_times__total(&second.items[j]), margin);
	beyond = rank_p_value(&wins, wins.by_margin);
	if (beyond <= SUPPORTING_LEVEL)
		beyond = fmin(beyond, ANY_CHANGE_PENALTY * rank_p_value(&wins, wins.at_all));
	shift.p_value = STATISTICS * beyond;
	shift.best_p_value = STATISTICS * rank_p_value(&wins, count_pairs(&wins));
	shift.is_ruled_out =
		rank_p_value(&wins, count_pairs(&wins) - wins.by_margin) <= SUPPORTING_LEVEL;
	attribute(&shift, middle_mean(first.items, first.count),
		  middle_mean(second.items, second.count));
	check_runs(&shift, fast, slow, statistic, margin);
	return shift;
}

struct shift find_shift(const struct timings *fast, const struct timings *slow,
			struct margin margin)
{
	struct shift typical = test(fast, slow, STATISTIC_TYPICAL, margin);
	struct shift average = test(fast, slow, STATISTIC_MEAN, margin);
	struct shift shift = average.p_value < typical.p_value ? average : typical;

	shift.best_p_value = typical.best_p_value;
	/* Ranks are blind to a few slow instances, but those may have moved the mean. */
	shift.is_ruled_out = typical.is_ruled_out &&
			     !exceeds(mean_of(&fast->series), mean_of(&slow->series), margin);
	return shift;
}
