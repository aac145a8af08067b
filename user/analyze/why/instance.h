/* SPDX-License-Identifier: BSD-3-Clause */
/* What `why` explains: one run of a task, a frame, a region or a task group. */
#pragma once

#include "timeline/model.h"
#include "util/base.h"

struct interval {
	s64 start;
	s64 end;
};

static inline s64 interval__ns(struct interval interval)
{
	return interval.end - interval.start;
}

/* 0 or less if they have nothing in common. */
static inline s64 interval__overlap(struct interval a, struct interval b)
{
	return MIN(a.end, b.end) - MAX(a.start, b.start);
}

/* Threads go by index, which is the same each time that a trace is played. */
struct instance {
	struct interval time;
	u64 serial;
	u32 thread_index;
	u32 ender_index;
	u32 depth : 24;	    /* open tasks that are not its children: itself, and those around it */
	u32 is_cut : 1;	    /* an edge was not seen, so it took at least this long */
	u32 is_unended : 1; /* that edge is its end, and it was not busy with children */
	u32 covers_thread : 1; /* all of its thread's time meanwhile is its own */
	u32 is_threadless : 1; /* nothing tells that its thread had a part in it */
	u32 is_process : 1;
	s64 state_ns[THREAD_STATES];
	struct argument *arguments;
};

static inline s64 instance__ns(const struct instance *instance)
{
	return interval__ns(instance->time);
}
