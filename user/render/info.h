/* SPDX-License-Identifier: BSD-3-Clause */
/* What `info` has gathered, for its two forms. */
#pragma once

#include "analyze/stats/thread_times.h"
#include "util/output.h"
#include "util/vec.h"

struct listed_process {
	const struct process *process;	 /* NULL for one that is not listed */
	const struct identity *identity; /* or NULL */
	VEC(const struct thread *) threads;
};

struct info {
	const struct trace_summary *summary;
	u64 size;
	struct thread_times times;
	bool shows_inner_pids, shows_outer_pids, shows_cgroups;
	VEC(struct listed_process) processes;
};

static inline s64 real_start(const struct trace_summary *summary)
{
	return (s64)((u64)summary->start + summary->real_offset);
}

void info__print_text(struct output *out, struct info *info, const char *path);
void info__print_json(struct output *out, struct info *info);
