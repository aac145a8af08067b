/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The backward walk that finds an instance's critical path. docs/architecture.md has its rules.
 *
 * The result is a list of legs: slices that add up to the duration, each on the thread that the
 * request was then waiting on. A leg's `task` is NULL unless it lay in a child. For a wait, `by` is
 * who ended it, who held the CPU, or the thread whose queue it was.
 */
#pragma once

#include "analyze/why/window.h"

/* The thread that its team waited for most. */
struct straggler {
	const struct thread *thread; /* NULL if there was no team */
	u32 team_size;
	s64 late_ns; /* after the middle one of the others */
	/* How much more of each it had than that one. */
	s64 excess_ns[THREAD_STATES];
};

/* `label` is the instance's. The legs are added in order of time. */
void walk_request(const struct window *window, struct request *request, const struct label *label,
		  history *legs, struct straggler *straggler);
/* What kept the party of a wait meanwhile. Every task counts as a child. In no order. */
void walk_party(const struct window *window, const struct slice *wait, history *legs);

/* The state in which it lost most to the others. */
enum thread_state straggler__reason(const struct straggler *straggler);
