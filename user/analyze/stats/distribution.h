/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Percentiles of durations in bounded memory. The first DISTRIBUTION_EXACT_LIMIT values are kept as
 * they are. Beyond that they are counted in buckets, 64 to each power of two, and a percentile is
 * the middle of its bucket: off by at most 1/128.
 */
#pragma once

#include "util/base.h"

#define DISTRIBUTION_EXACT_LIMIT 1024
#define DISTRIBUTION_BUCKET_BITS 6

/* All zero is an empty one. */
struct distribution {
	u64 count;
	u64 max;
	/* The values, or later the buckets in use. NULL for a single value, which is `max`. */
	u64 *slots;
	u32 first_bucket;
	u32 bucket_count; /* 0 while the values are kept */
};

static inline u32 distribution_bucket(u64 value)
{
	u32 shift = 63 - DISTRIBUTION_BUCKET_BITS -
		    __builtin_clzll(value | 1U << DISTRIBUTION_BUCKET_BITS);

	return (shift << DISTRIBUTION_BUCKET_BITS) + (value >> shift);
}

/* For distribution__add alone: stores a value that no existing bucket can take. */
void distribution__store(struct distribution *distribution, u64 value);

static inline void distribution__add(struct distribution *distribution, u64 value)
{
	u32 slot = distribution_bucket(value) - distribution->first_bucket;

	if (likely(slot < distribution->bucket_count))
		distribution->slots[slot]++;
	else
		distribution__store(distribution, value);
	distribution->count++;
	distribution->max = MAX(distribution->max, value);
}

/* The value at a place from 1 to `count`, in rising order. */
u64 distribution__at_rank(struct distribution *distribution, u64 rank);
u64 distribution__count_above(const struct distribution *distribution, u64 value);
void distribution__merge(struct distribution *into, const struct distribution *other);

static inline u64 percentile_rank(u64 count, u32 percent)
{
	return MAX((count * percent + 99) / 100, 1);
}

/* The smallest value that `percent` of them do not exceed; 0 if there is none. */
u64 distribution__percentile(struct distribution *distribution, u32 percent);

#define DISTRIBUTION_MAX_BINS 65

struct duration_bins {
	u32 count;
	struct duration_bin {
		u64 from;
		u64 to; /* not included */
		u64 count;
	} bins[DISTRIBUTION_MAX_BINS];
};

/* Exact counts from the least value to the greatest, in 1 to 64 bins for each power of two. */
void distribution__bin(const struct distribution *distribution, struct duration_bins *result);

/* The bin that has `value`, or else the nearest. */
static inline u32 duration_bins__find(const struct duration_bins *bins, u64 value)
{
	u32 i = 0;

	while (i + 1 < bins->count && value >= bins->bins[i].to)
		i++;
	return i;
}

/* About how much memory it holds. */
static inline size_t distribution__size(const struct distribution *distribution)
{
	return (distribution->bucket_count ?: distribution->count) * sizeof(u64);
}

void distribution__free(struct distribution *distribution);
