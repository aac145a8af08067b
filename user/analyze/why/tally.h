/* SPDX-License-Identifier: BSD-3-Clause */
/* Adds up time by a pointer, which may be NULL. All zero is an empty tally. */
#pragma once

#include "util/map.h"
#include "util/vec.h"

struct share {
	const void *key;
	s64 ns;
};

struct time_tally {
	VEC(struct share) shares; /* in the order of their first time */
	struct map places;	  /* of all but the first few: the index in `shares`, plus 1 */
	s64 total;
};

void time_tally__add(struct time_tally *tally, const void *key, s64 ns);
s64 time_tally__get(const struct time_tally *tally, const void *key);
/* All zero if there is none. */
struct share time_tally__largest(const struct time_tally *tally);
/* The key with more than half of the total, or NULL. */
const void *time_tally__majority(const struct time_tally *tally);
void time_tally__free(struct time_tally *tally);
