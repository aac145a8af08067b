/* SPDX-License-Identifier: BSD-3-Clause */
/* An instance, explained. */
#pragma once

#include "analyze/why/evidence.h"
#include "analyze/why/outliers.h"

struct finding {
	const struct candidate *candidate;
	const struct thread *thread; /* that began it */
	s64 state_ns[THREAD_STATES];
	s64 unknown_ns;		    /* of its path */
	cause_vec causes;	    /* those that matter, largest first */
	struct time_tally calls;    /* of the children on its path, by label */
	struct straggler straggler; /* no thread if none was late enough to matter */

	/* The rest is only for those that may be listed. */
	history path;
	/* Threads that were running or runnable, on average, while it waited for a CPU. */
	double demand;
	struct tracepoint_counts tracepoints;
	jump_vec jumps;
	VEC(history) lanes; /* its own thread, then the culprits; as much as a picture can show */
};

/* Walks the request, and fills in all but what needs a baseline. It keeps about `legs` legs. */
void finding__explain(struct finding *finding, const struct window *window,
		      const struct evidence *evidence, struct request *request, size_t legs);
/* Chooses the chains and drops what is noise, once the baseline has been taken off. */
void finding__conclude(struct finding *finding);
void finding__deinit(struct finding *finding);

/* NULL if none explains enough of the delay to be called its cause. */
const struct cause *finding__main_cause(const struct finding *finding);
/* Whether one delay made both slow. */
bool findings__share_incident(const struct finding *a, const struct finding *b);
/* Whether more threads wanted a CPU than the machine has, for long enough to matter. */
bool finding__is_oversubscribed(const struct finding *finding, u32 cpus);
/* Counts the children on a path, by label. */
void count_calls(const history *legs, struct time_tally *calls);
