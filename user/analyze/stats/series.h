/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A task's instances in the order of time, in bounded memory: as up to SERIES_MAX_BATCHES equal
 * batches of neighbours. Neighbours are alike, since what slows one often slows the next, so a
 * statistical test must count batches and not instances.
 */
#pragma once

#include "timeline/model.h"
#include "util/vec.h"

#define SERIES_MAX_BATCHES 512

struct state_times {
	double ns[THREAD_STATES];
};

struct series_batch {
	struct state_times sum;
	struct state_times drawn; /* one of its instances, each as likely */
};

/* All zero is an empty one. The last batch may be short. */
struct series {
	VEC(struct series_batch) batches;
	u64 count;
	u32 shift; /* a batch has 1 << shift instances */
	u64 random;
};

void series__add(struct series *series, const struct state_times *instance);
/* Each fills `result` from the full batches, and returns how many items it holds. */
size_t series__drawn(const struct series *series, struct state_times result[SERIES_MAX_BATCHES]);
/* Means of 1 << `shift` instances each. `shift` is at least the series' own. */
size_t series__means(const struct series *series, u32 shift,
		     struct state_times result[SERIES_MAX_BATCHES]);
/* Of all instances. */
struct state_times series__mean(const struct series *series);
void series__free(struct series *series);

static inline double state_times__total(const struct state_times *times)
{
	return times->ns[STATE_RUNNING] + times->ns[STATE_RUNNABLE] + times->ns[STATE_BLOCKED] +
	       times->ns[STATE_UNKNOWN];
}
