/* SPDX-License-Identifier: BSD-3-Clause */
/* Chooses the instances that are worth explaining, and typical ones to compare them with. */
#pragma once

#include "analyze/why/harvest.h"

/* The instances of one name. */
struct population {
	const struct label *label;
	bool is_group;
	struct distribution durations; /* of the whole ones */
	u64 slow;		       /* how many of those make up its tail */
	VEC(struct usual *) usuals;
};

/* What is typical of a name: in one process if that differs from the others, or else in all. */
struct usual {
	struct population *population;
	u32 process_index; /* or UINT32_MAX for all that have none of their own */
	u64 count;	   /* of whole instances */
	s64 typical;	   /* their median */
	s64 slow_above;	   /* for the tail; INT64_MAX if there is none */
	instance_vec examples;
};

/* In the order in which they deserve to be listed. */
enum rank {
	RANK_TRIGGER, /* the trace is a dump that it triggered */
	RANK_OUTLIER,
	RANK_UNENDED,
	RANK_LONGEST, /* of its name, or an outlier by little */
	RANK_FILLER,  /* only to make up a number that was asked for */
};

struct candidate {
	struct instance instance;
	const struct usual *usual;
	enum rank rank;
	bool is_outlier; /* so much slower than is typical that the difference is what matters */
	bool is_in_tail;
	bool may_be_listed;
};

struct outliers {
	VEC(struct candidate) candidates; /* the most deserving first */
	VEC(struct population *) populations;
};

/* With `by_duration`, the longest come first whatever is typical. The result needs no harvest. */
struct outliers outliers__choose(struct harvest *harvest, u32 wanted, bool by_duration);
void outliers__free(struct outliers *outliers);

static inline s64 candidate__ns_to_explain(const struct candidate *candidate)
{
	return instance__ns(&candidate->instance) -
	       (candidate->is_outlier ? candidate->usual->typical : 0);
}
