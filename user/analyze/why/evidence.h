/* SPDX-License-Identifier: BSD-3-Clause */
/* What else happened during an instance: arguments of other tasks, counters and tracepoints. */
#pragma once

#include "analyze/why/causes.h"

struct tracepoint_count {
	const struct label *label;
	u64 own; /* on the instance's thread, or in an interrupt of it */
	u64 elsewhere;
};

struct tracepoint_counts {
	VEC(struct tracepoint_count) kinds; /* the thread's own first, and the most frequent */
	u64 others;			    /* events of the kinds that found no room */
};

/* A counter that moved far more than it usually does. */
struct jump {
	const struct label *label;
	const struct process *process;
	s64 time;
	double from, to;
};

typedef VEC(struct jump) jump_vec;

/* Tasks that take less than `least_ns` have no bearing. */
struct evidence *evidence__new(const struct window *window, s64 least_ns);
void evidence__free(struct evidence *evidence);
struct observer evidence__observer(struct evidence *evidence);

/* Has the tracepoints during an instance counted. Both must outlive the evidence. */
void evidence__count_tracepoints(struct evidence *evidence, const struct instance *instance,
				 struct tracepoint_counts *counts);
void tracepoint_counts__sort(struct tracepoint_counts *counts);
/* These three are for a request that the window is showing. */
void evidence__add_usage(const struct evidence *evidence, struct cause *cause);
/* Those of a task that the link's party, or else its thread, was in. */
void evidence__add_arguments(const struct evidence *evidence, const struct instance *instance,
			     struct cause *link);
jump_vec evidence__jumps(const struct evidence *evidence, const struct process *process,
			 struct interval time);
