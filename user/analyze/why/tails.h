/* SPDX-License-Identifier: BSD-3-Clause */
/* What the slow instances of a name have in common. */
#pragma once

#include "analyze/why/finding.h"
#include "analyze/why/traits.h"

/* Slow instances with one root cause. */
struct tail_group {
	const struct finding *example; /* the slowest */
	const struct cause *cause;     /* of that one, or NULL if it is not known */
	s64 ns;			       /* that they lost to it */
	s64 p99_without;	       /* that would remain */
	bool objects_differ;	       /* that its members waited on */
	VEC(const struct finding *) members;
};

struct tail {
	struct population *population;
	u64 explained; /* of population->slow: the slowest */
	s64 p99;
	s64 ns;
	VEC(struct tail_group) groups; /* the largest first */
	trait_vec traits;
};

typedef VEC(struct tail) tail_vec;

/* The worst first. */
tail_vec tails__find(const struct finding *findings, size_t count, const struct traits *traits);
void tails__free(tail_vec *tails);
