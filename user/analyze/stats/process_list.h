/* SPDX-License-Identifier: BSD-3-Clause */
/* The threads' times by process, the busiest first. It has its own copy of each name. */
#pragma once

#include "analyze/stats/thread_times.h"

/* Of each of the two states in which a thread waits. */
#define LISTED_WAITS 5

/* A thread, or the sum of those of a process. */
struct listed_times {
	u32 id;
	char *name;
	u64 state_ns[THREAD_STATES];
	struct reason_times *reasons;
	wait_sums waits; /* the largest few, in order */
};

struct process_times {
	struct listed_times sum;
	VEC(struct listed_times) threads;
};

/* All zero is an empty one. */
struct process_list {
	VEC(struct process_times) processes;
};

/* Takes the sums out of `times`, which must have been closed. */
struct process_list process_list__take(struct thread_times *times);
void process_list__free(struct process_list *list);
