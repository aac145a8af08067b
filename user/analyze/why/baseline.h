/* SPDX-License-Identifier: BSD-3-Clause */
/* Where the time of a typical instance goes, to be taken off that of a slow one. */
#pragma once

#include "analyze/why/causes.h"

/* All zero is an empty one. */
struct baseline {
	u32 examples;
	/* Sums over the examples. */
	struct time_tally by_reason[REASONS];
	struct time_tally parts; /* of their waits, by the way that leads to each */
	struct time_tally functions;
	struct time_tally calls;
};

/* `calls` counts the children on the path, by label. */
void baseline__add(struct baseline *baseline, const cause_vec *causes,
		   const struct time_tally *calls);
/* Lowers `ns` of the causes, their parts and their functions, and sorts the causes again. */
void baseline__subtract(const struct baseline *baseline, cause_vec *causes,
			const struct time_tally *calls);
void baseline__free(struct baseline *baseline);
