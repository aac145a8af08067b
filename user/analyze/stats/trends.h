/* SPDX-License-Identifier: BSD-3-Clause */
/* How the durations of chosen names, and chosen counters, went over the time of a trace. */
#pragma once

#include "analyze/stats/counters.h"
#include "analyze/stats/stats.h"

#define TREND_COLUMNS 200

/* Enough to find an instance again. */
struct sighting {
	s64 start;
	u64 ns;
};

/* Of the whole instances. Each lies in the column in which it began. */
struct task_trend {
	struct duration_bins bins;
	struct sighting slowest_in_bin[DISTRIBUTION_MAX_BINS];
	struct task_column {
		u64 count, total_ns;
		struct sighting slowest;
	} columns[TREND_COLUMNS];
};

struct counter_trend {
	struct counter_column {
		u64 count;
		double highest, last;
	} columns[TREND_COLUMNS];
};

/* All zero but for the first three is an empty one. */
struct trends {
	s64 start, end;
	const struct filter *filter; /* for its pids */
	struct map tasks, counters;  /* by label */
};

/* Each takes a row from an earlier play of the trace, whose labels the next must share. */
void trends__follow_task(struct trends *trends, const struct span_stats *row);
void trends__follow_counter(struct trends *trends, const struct counter_range *row);
struct observer trends__observer(struct trends *trends);
/* Each returns NULL for a label that was not followed. */
const struct task_trend *trends__of_task(const struct trends *trends, const struct label *label);
const struct counter_trend *trends__of_counter(const struct trends *trends,
					       const struct label *label);
void trends__free(struct trends *trends);
