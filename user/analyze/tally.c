// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/tally.h"

void time_tally__add(struct time_tally *tally, const void *key, s64 ns)
{
	uintptr_t place = (uintptr_t)map__get(&tally->places, (uintptr_t)key);

	if (!place) {
		vec_push(&tally->shares, (struct share){ key, 0 });
		place = tally->shares.count;
		map__put(&tally->places, (uintptr_t)key, (void *)place);
	}
	tally->shares.items[place - 1].ns += ns;
	tally->total += ns;
}

s64 time_tally__get(const struct time_tally *tally, const void *key)
{
	uintptr_t place = (uintptr_t)map__get(&tally->places, (uintptr_t)key);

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
