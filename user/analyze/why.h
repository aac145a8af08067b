/* SPDX-License-Identifier: BSD-3-Clause */
/* Explains the slowest instances in a trace, which it plays twice. */
#pragma once

#include "analyze/causes.h"
#include "analyze/suspects.h"

/* A thread's part in a finding, thinned to what a picture can show. */
struct lane {
	const struct thread *thread;
	struct history history;
};

struct finding {
	const struct suspect *suspect;
	const struct thread *thread;
	s64 state_ns[THREAD_STATES];
	cause_vec causes;	    /* those that matter, largest first */
	struct straggler straggler; /* no thread if none was late enough to matter */
	/* Threads that were running or runnable, on average, while it was runnable. */
	double demand;
	struct tracepoint_counts tracepoints;
	VEC(struct lane) lanes; /* its own thread, then the culprits */
};

struct why_options {
	const char *task; /* a glob, or NULL for the tasks with the worst tails */
	u32 count;
	struct filter filter; /* the one that the timeline was made with */
};

struct why {
	VEC(struct finding) findings; /* slowest first */
	const struct trace_summary *summary;
	/* What the findings point into. */
	struct suspects *suspects;
	struct timeline *replay;
	struct scene *scene;
};

/* Plays `timeline`, which must outlive `why`. Call why__free even if this fails. */
int why__run(struct why *why, const struct why_options *options, struct timeline *timeline,
	     struct trace_reader *reader);
void why__free(struct why *why);

/* Whether more threads wanted a CPU than the machine has, for long enough to matter. */
bool finding__is_oversubscribed(const struct finding *finding, const struct why *why);
