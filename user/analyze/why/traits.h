/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the values of arguments that set a name's slow instances apart from its others. */
#pragma once

#include "analyze/why/outliers.h"

struct trait {
	const char *key;
	struct value value;
	bool is_least; /* it stands for every number from `value` up */
	double slow_share, other_share;
};

typedef VEC(struct trait) trait_vec;

/* It takes the values that many slow instances share, and counts them as the trace is replayed. */
struct traits *traits__new(const struct outliers *outliers, const struct filter *filter);
void traits__free(struct traits *traits);
/* Whether there is anything to count. */
bool traits__are_wanted(const struct traits *traits);
struct observer traits__observer(struct traits *traits);
/* The values point into the outliers' instances. */
trait_vec traits__find(const struct traits *traits, const struct population *population);
