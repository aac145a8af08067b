/* SPDX-License-Identifier: BSD-3-Clause */
/* Adds to a cause what stretches do not tell: counts of faults and calls, and who used the disk. */
#pragma once

#include "analyze/why/causes.h"

struct usage_log {
	const struct window *window;
	VEC(struct usage) entries; /* by time */
	s64 whole_since;	   /* some earlier ones have been dropped */
};

void usage_log__add(struct usage_log *log, const struct usage *usage);
/* For the whole chain. */
void usage_log__describe(const struct usage_log *log, struct cause *chain);
