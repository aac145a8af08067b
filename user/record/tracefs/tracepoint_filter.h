/* SPDX-License-Identifier: BSD-3-Clause */
/* The list of threads whose events a tracefs instance takes. The kernel adds what those start. */
#pragma once

#include "record/host/procfs.h"
#include "record/tracefs/trace_instance.h"
#include "util/map.h"
#include "wire/record.h"

/* Set `instance`, and zero the rest. */
struct tracepoint_filter {
	struct trace_instance *instance;
	u32 fork_type;	  /* the kernel's number for sched_process_fork, or 0 */
	u32 child_offset; /* in its records */
	/*
	 * What has got on the list in this round and in the one before, and may have ended since.
	 */
	struct map recent[2];
};

void tracepoint_filter__deinit(struct tracepoint_filter *filter);

/* Lists all threads of these processes. The filter is in force even if there are none. */
int tracepoint_filter__start(struct tracepoint_filter *filter, const pid_vec *processes);
/*
 * Adds more. `late` gets the number of those that the list has lacked so far. One that has ended
 * counts only if forks are watched: nothing else tells whether it was on the list while it lived.
 */
int tracepoint_filter__add(struct tracepoint_filter *filter, const pid_vec *processes, u64 *late);

/* From then on, every event of the instance must be shown to the filter. */
int tracepoint_filter__watch_forks(struct tracepoint_filter *filter);
void tracepoint_filter__see(struct tracepoint_filter *filter, const struct tracepoint_common *event,
			    size_t size);
void tracepoint_filter__end_round(struct tracepoint_filter *filter);
