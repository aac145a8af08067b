/* SPDX-License-Identifier: BSD-3-Clause */
/* What happened in one interval. It has its own copy of each name, and so outlives any sweep. */
#pragma once

#include "analyze/stats/process_list.h"
#include "analyze/stats/stats.h"

#define SNAPSHOT_MAX_OPEN 100

/* As struct span_stats, of the instances that ended in the interval. */
struct snapshot_row {
	char *domain, *name;
	u64 count, cut;
	u64 total_ns, self_ns, p50_ns, p99_ns, max_ns;
	u64 state_ns[THREAD_STATES];
	struct reason_split reasons;
};

/* A span that was open at the interval's end. */
struct snapshot_open {
	char *domain, *name, *thread_name;
	u32 pid, tid;
	s64 open_ns;
	enum thread_state state; /* unknown unless it is a task on the thread itself */
};

struct snapshot {
	s64 start, end; /* from the start of the trace */
	VEC(struct snapshot_row) rows;
	VEC(struct snapshot_open) open; /* the oldest, and that one first */
	u64 open_count;
	struct process_list processes;
	u64 lost[LOSS_KINDS];
};

/* A way to sort the rows. The largest value comes first. */
struct snapshot_order {
	const char *word;
	char key;
	size_t field; /* the offset of a u64 in the row; 0 sorts by name */
};

/* Ends with one that has no word. The first is the default. */
extern const struct snapshot_order snapshot_orders[];

/* Adds the rows, and the spans that are open at the snapshot's `end`. */
void snapshot__take(struct snapshot *snapshot, struct stats *stats, struct timeline *timeline);
void snapshot__sort(struct snapshot *snapshot, const struct snapshot_order *order);
/* Leaves it all zero. */
void snapshot__free(struct snapshot *snapshot);
