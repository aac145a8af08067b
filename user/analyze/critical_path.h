/* SPDX-License-Identifier: BSD-3-Clause */
/* Whose time an instance consists of: its own thread's, or that of the last of a team. */
#pragma once

#include "analyze/scene.h"

struct leg {
	const struct thread *thread;
	struct interval time;
};

/* The thread that its team waited for most. */
struct straggler {
	const struct thread *thread; /* NULL if there was no team */
	u32 team_size;
	s64 late_ns; /* after the middle one of the others */
	/* How much more of each it had than they had, on average. */
	s64 excess_ns[THREAD_STATES];
};

struct critical_path {
	VEC(struct leg) legs; /* they cover the instance, in order */
	struct straggler straggler;
};

struct critical_path critical_path__find(const struct scene *scene, const struct thread *owner,
					 struct interval time);
/* The state in which it lost most to the others. */
enum thread_state straggler__reason(const struct straggler *straggler);
