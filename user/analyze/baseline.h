/* SPDX-License-Identifier: BSD-3-Clause */
/* Where the time of a typical instance goes, to be taken off that of a slow one. */
#pragma once

#include "analyze/causes.h"

/* All zero is an empty one. */
struct baseline {
	u32 examples;
	/* Sums over the examples. Threads count by name, since any of a pool may take a turn. */
	struct time_tally by_reason[REASONS];
	struct time_tally functions;
};

void baseline__add(struct baseline *baseline, const cause_vec *causes);
/* Lowers `ns` of the causes and of their functions, and sorts the causes again. */
void baseline__subtract(const struct baseline *baseline, cause_vec *causes);
void baseline__free(struct baseline *baseline);
