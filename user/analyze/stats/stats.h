/* SPDX-License-Identifier: BSD-3-Clause */
/* Statistics per label, over all processes. */
#pragma once

#include "analyze/stats/allocations.h"
#include "analyze/stats/counters.h"
#include "analyze/stats/distribution.h"
#include "analyze/stats/histograms.h"
#include "analyze/stats/reason_times.h"
#include "analyze/stats/relations.h"
#include "timeline/timeline.h"
#include "util/map.h"
#include "util/vec.h"

/* All but `cut` is of the instances that were seen whole. */
struct span_stats {
	const struct label *label;
	struct distribution durations;
	u64 self_ns;
	u64 state_ns[THREAD_STATES];
	struct reason_times *reasons;
	u64 cut;
};

struct point_stats {
	const struct label *label;
	u64 count;
};

struct point_tally {
	struct map by_label;
	VEC(struct point_stats *) rows;
};

/* All zero is an empty one. It points at the timeline's labels. */
struct stats {
	VEC(struct span_stats *) pages; /* the rows by label, in pages that never move */
	VEC(struct span_stats *) spans;
	struct point_tally markers;
	struct point_tally groups;
	struct relation_counts relations;
	struct counter_ranges counters;
	struct histograms histograms;
	struct allocations allocations;
};

struct observer stats__observer(struct stats *stats);
/* Puts the largest total, or count, first in each list of rows. Nothing may be added after. */
void stats__sort(struct stats *stats);
void stats__free(struct stats *stats);

static inline u64 span_stats__total(const struct span_stats *row)
{
	return row->state_ns[STATE_RUNNING] + row->state_ns[STATE_RUNNABLE] +
	       row->state_ns[STATE_BLOCKED] + row->state_ns[STATE_UNKNOWN];
}

/* Adds to all but `durations`. Returns false for a cut span, which is only counted as such. */
static inline bool span_stats__add_times(struct span_stats *row, const struct span *span)
{
	u64 duration = (u64)span->end - span->start;

	if (unlikely(span->cut)) {
		row->cut++;
		return false;
	}
	row->self_ns += duration - MIN((u64)span->children_ns, duration);
#pragma GCC unroll 4
	for (int state = 0; state < THREAD_STATES; state++)
		row->state_ns[state] += span->state_ns[state];
	reason_times__add_span(&row->reasons, span);
	return true;
}

static inline struct reason_split span_stats__reasons(const struct span_stats *row)
{
	return reason_times__split(row->reasons, row->state_ns);
}

static inline void span_stats__deinit(struct span_stats *row)
{
	distribution__free(&row->durations);
	free(row->reasons);
}
