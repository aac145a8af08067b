// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/series.h"

#include "analyze/stats/random.h"

static void add_times(struct state_times *to, const struct state_times *times, double weight)
{
	for (int state = 0; state < THREAD_STATES; state++)
		to->ns[state] += times->ns[state] * weight;
}

static void join_pairs(struct series *series)
{
	struct series_batch *batches = series->batches.items;

	series->batches.count /= 2;
	series->shift++;
	for (size_t i = 0; i < series->batches.count; i++) {
		struct series_batch joined = batches[2 * i];

		add_times(&joined.sum, &batches[2 * i + 1].sum, 1);
		if (!draw_below(&series->random, 2))
			joined.drawn = batches[2 * i + 1].drawn;
		batches[i] = joined;
	}
}

void series__add(struct series *series, const struct state_times *instance)
{
	struct series_batch *last;
	u64 position;

	if (series->count >> series->shift == SERIES_MAX_BATCHES)
		join_pairs(series);
	position = series->count++ & ((UINT64_C(1) << series->shift) - 1);
	if (!position)
		vec_push(&series->batches, (struct series_batch){});
	last = &series->batches.items[series->batches.count - 1];
	add_times(&last->sum, instance, 1);
	if (!draw_below(&series->random, position + 1))
		last->drawn = *instance;
}

size_t series__drawn(const struct series *series, struct state_times result[SERIES_MAX_BATCHES])
{
	size_t count = series->count >> series->shift;

	for (size_t i = 0; i < count; i++)
		result[i] = series->batches.items[i].drawn;
	return count;
}

size_t series__means(const struct series *series, u32 shift,
		     struct state_times result[SERIES_MAX_BATCHES])
{
	size_t count = series->count >> shift;
	u32 joined = shift - series->shift;

	memset(result, 0, count * sizeof(*result));
	for (size_t i = 0; i < count << joined; i++)
		add_times(&result[i >> joined], &series->batches.items[i].sum,
			  1 / (double)(UINT64_C(1) << shift));
	return count;
}

struct state_times series__mean(const struct series *series)
{
	struct state_times mean = {};

	vec_for_each(batch, &series->batches)
		add_times(&mean, &batch->sum, 1 / (double)series->count);
	return mean;
}

void series__free(struct series *series)
{
	vec_free(&series->batches);
}
