// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/distribution.h"

#define OCTAVE (1U << DISTRIBUTION_BUCKET_BITS)
/* Bins are widened until there are no more than this, or each is a whole octave. */
#define WANTED_BINS 16

static u64 bucket_start(u32 bucket)
{
	u32 shift = bucket < OCTAVE ? 0 : bucket / OCTAVE - 1;

	if (shift >= 64 - DISTRIBUTION_BUCKET_BITS)
		return UINT64_MAX;
	return (u64)(bucket - shift * OCTAVE) << shift;
}

static u64 bucket_middle(u32 bucket)
{
	return bucket_start(bucket) + (bucket_start(bucket + 1) - bucket_start(bucket)) / 2;
}

/* Makes the buckets reach from `first` to `end`, which must take in those that exist. */
static void widen(struct distribution *distribution, u32 first, u32 end)
{
	u64 *buckets = xcalloc(end - first, sizeof(*buckets));

	if (distribution->slots)
		memcpy(buckets + (distribution->first_bucket - first), distribution->slots,
		       distribution->bucket_count * sizeof(*buckets));
	free(distribution->slots);
	distribution->slots = buckets;
	distribution->first_bucket = first;
	distribution->bucket_count = end - first;
}

static void count_in_bucket(struct distribution *distribution, u64 value)
{
	u32 bucket = distribution_bucket(value), octave = bucket / OCTAVE * OCTAVE;
	u32 first = distribution->first_bucket, end = first + distribution->bucket_count;

	if (!distribution->slots)
		widen(distribution, octave, octave + OCTAVE);
	else if (bucket < first || bucket >= end)
		widen(distribution, MIN(first, octave), MAX(end, octave + OCTAVE));
	distribution->slots[bucket - distribution->first_bucket]++;
}

static void keep(struct distribution *distribution, u64 value)
{
	u64 count = distribution->count;

	/* The array is full whenever the count is a power of two. */
	if (!(count & (count - 1)))
		distribution->slots = xreallocarray(distribution->slots, count * 2, sizeof(value));
	if (count == 1)
		distribution->slots[0] = distribution->max;
	distribution->slots[count] = value;
}

void distribution__store(struct distribution *distribution, u64 value)
{
	if (distribution->count == DISTRIBUTION_EXACT_LIMIT) {
		u64 *values = distribution->slots;

		distribution->slots = NULL;
		for (size_t i = 0; i < DISTRIBUTION_EXACT_LIMIT; i++)
			count_in_bucket(distribution, values[i]);
		free(values);
	}
	if (distribution->count >= DISTRIBUTION_EXACT_LIMIT)
		count_in_bucket(distribution, value);
	else if (distribution->count)
		keep(distribution, value);
}

static int compare_values(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

u64 distribution__at_rank(struct distribution *distribution, u64 rank)
{
	u32 slot = 0;

	if (rank >= distribution->count)
		return distribution->max;
	if (!distribution->bucket_count) {
		qsort(distribution->slots, distribution->count, sizeof(u64), compare_values);
		return distribution->slots[rank - 1];
	}
	while (rank > distribution->slots[slot])
		rank -= distribution->slots[slot++];
	return MIN(bucket_middle(distribution->first_bucket + slot), distribution->max);
}

u64 distribution__percentile(struct distribution *distribution, u32 percent)
{
	return distribution__at_rank(distribution, percentile_rank(distribution->count, percent));
}

static u64 kept_value(const struct distribution *distribution, u64 index)
{
	return distribution->slots ? distribution->slots[index] : distribution->max;
}

u64 distribution__count_above(const struct distribution *distribution, u64 value)
{
	u64 count = 0;

	for (u32 i = 0; i < distribution->bucket_count; i++)
		if (bucket_middle(distribution->first_bucket + i) > value)
			count += distribution->slots[i];
	for (u64 i = 0; !distribution->bucket_count && i < distribution->count; i++)
		count += kept_value(distribution, i) > value;
	return count;
}

void distribution__merge(struct distribution *into, const struct distribution *other)
{
	for (u64 i = 0; !other->bucket_count && i < other->count; i++)
		distribution__add(into, kept_value(other, i));
	for (u32 i = 0; i < other->bucket_count; i++) {
		u64 value = MIN(bucket_middle(other->first_bucket + i), other->max),
		    left = other->slots[i];

		/* One at a time until there are buckets, and one more to make this bucket. */
		for (bool has_bucket = false; left && !has_bucket; left--) {
			distribution__add(into, value);
			has_bucket = into->bucket_count;
		}
		if (left)
			into->slots[distribution_bucket(value) - into->first_bucket] += left;
		into->count += left;
	}
	into->max = MAX(into->max, other->max);
}

static u32 lowest_bucket(const struct distribution *distribution)
{
	u64 least = distribution->max;
	u32 slot = 0;

	if (distribution->bucket_count) {
		while (!distribution->slots[slot])
			slot++;
		return distribution->first_bucket + slot;
	}
	for (u64 i = 0; distribution->slots && i < distribution->count; i++)
		least = MIN(least, distribution->slots[i]);
	return distribution_bucket(least);
}

void distribution__bin(const struct distribution *distribution, struct duration_bins *result)
{
	u32 low = lowest_bucket(distribution), high = distribution_bucket(distribution->max);
	u32 shift = 0, first;

	while (shift < DISTRIBUTION_BUCKET_BITS && (high >> shift) - (low >> shift) >= WANTED_BINS)
		shift++;
	first = low >> shift;
	result->count = distribution->count ? (high >> shift) - first + 1 : 0;
	for (u32 i = 0; i < result->count; i++)
		result->bins[i] =
			(struct duration_bin){ bucket_start((first + i) << shift),
					       bucket_start((first + i + 1) << shift), 0 };
	if (distribution->bucket_count) {
		for (u32 bucket = low; bucket <= high; bucket++)
			result->bins[(bucket >> shift) - first].count +=
				distribution->slots[bucket - distribution->first_bucket];
		return;
	}
	for (u64 i = 0; i < distribution->count; i++) {
		u64 value = kept_value(distribution, i);

		result->bins[(distribution_bucket(value) >> shift) - first].count++;
	}
}

void distribution__free(struct distribution *distribution)
{
	free(distribution->slots);
	*distribution = (struct distribution){};
}
