/* SPDX-License-Identifier: BSD-3-Clause */
/* The range of each counter, over all processes. */
#pragma once

#include "timeline/value.h"
#include "util/map.h"
#include "util/vec.h"

struct counter_range {
	const struct label *label;
	const char *unit; /* or NULL */
	u64 samples;
	struct number min; /* NaN only if every sample is */
	struct number max;
	struct number last;
	s64 last_time;
};

/* All zero is an empty one. */
struct counter_ranges {
	struct map by_label;
	VEC(struct counter_range *) rows;
};

void counter_ranges__add(struct counter_ranges *ranges, const struct point *sample);
void counter_ranges__sort(struct counter_ranges *ranges);
void counter_ranges__free(struct counter_ranges *ranges);
