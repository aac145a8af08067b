// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/tally.h"

/* Most tallies have a key or two, and `why` can have several for each thread. */
#define MAX_UNMAPPED 8

/* The index in `shares` plus 1, or 0. */
static size_t place_of(const struct time_tally *tally, const void *key)
{
	for (size_t i = 0; i < MIN(tally->shares.count, (size_t)MAX_UNMAPPED); i++)
		if (tally->shares.items[i].key == key)
			return i + 1;
	return (uintptr_t)map__get(&tally->places, (uintptr_t)key);
}

void time_tally__add(struct time_tally *tally, const void *key, s64 ns)
{
	size_t place = place_of(tally, key);

	if (!place) {
		vec_push(&tally->shares, (struct share){ key, 0 });
		place = tally->shares.count;
		if (place > MAX_UNMAPPED)
			map__put(&tally->places, (uintptr_t)key, (void *)place);
	}
	tally->shares.items[place - 1].ns += ns;
	tally->total += ns;
}

s64 time_tally__get(const struct time_tally *tally, const void *key)
{
	size_t place = place_of(tally, key);

	return place ? tally->shares.items[place - 1].ns : 0;
}

struct share time_tally__largest(const struct time_tally *tally)
{
	struct share largest = {};

	vec_for_each(share, &tally->shares)
		if (share->ns > largest.ns)
			largest = *share;
	return largest;
}

const void *time_tally__majority(const struct time_tally *tally)
{
	struct share largest = time_tally__largest(tally);

	return largest.ns > tally->total / 2 ? largest.key : NULL;
}

void time_tally__free(struct time_tally *tally)
{
	vec_free(&tally->shares);
	map__free(&tally->places);
	tally->total = 0;
}
