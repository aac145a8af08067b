/* SPDX-License-Identifier: BSD-3-Clause */
/* The first pass of `why`: finds the instances worth explaining, and typical ones to compare. */
#pragma once

#include "analyze/history.h"
#include "timeline/timeline.h"

/* One run of a task, frame, region or task group. */
struct instance {
	struct interval time;
	u32 thread_index;
	u32 depth : 30; /* open tasks that are not its children: itself, and those around it */
	u32 is_cut : 1; /* its end was not seen, so it took at least this long */
	u32 is_threadless : 1;
};

static inline s64 instance__ns(const struct instance *instance)
{
	return instance->time.end - instance->time.start;
}

/* A label with at least one suspect. */
struct usual {
	const struct label *label;
	bool is_group;
	u64 count;   /* of whole instances */
	s64 typical; /* their median */
	VEC(struct instance) examples;
};

struct suspect {
	struct instance instance;
	s64 state_ns[THREAD_STATES];
	const struct usual *usual;
	bool has_fired;	 /* the trace is a dump that it triggered */
	bool is_outlier; /* so much slower than is typical that the difference is what matters */
};

struct suspects;

/* `glob` selects by name or DOMAIN:NAME; with NULL, the worst tails are chosen. */
struct suspects *suspects__new(const char *glob, u32 wanted, const struct trigger_task *trigger);
void suspects__free(struct suspects *suspects);
struct observer suspects__observer(struct suspects *suspects);
/* Called once, after the trace has been played. First a trigger's task, then the slowest. */
const struct suspect *suspects__choose(struct suspects *suspects, size_t *count);
