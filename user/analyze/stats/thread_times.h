/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Where the time of each thread went, whether or not it has tasks. The threads are those of the
 * targets, or all that another tracer recorded, as far as the filter's pids take them in.
 */
#pragma once

#include "analyze/stats/reason_times.h"
#include "analyze/stats/waits.h"
#include "timeline/timeline.h"

struct thread_time {
	const struct thread *thread; /* NULL if nothing was seen of it */
	u64 state_ns[THREAD_STATES];
	struct reason_times *reasons;
	wait_sums waits;
	u32 woken_cpu; /* on which its present wait for a CPU began, if that follows a sleep */
	bool has_exited;
};

/* All zero but for the first three is an empty one. */
struct thread_times {
	const struct timeline *timeline;
	bool starts_late; /* its filter has a `from` */
	bool is_live;
	VEC(struct thread_time) by_thread;
	VEC(struct cpu_turns *) by_cpu;
	s64 since;	 /* earlier time is left out */
	s64 blind_until; /* the end of the last loss of scheduler events */
	u64 total_ns;
	u64 doubtful_ns; /* unknown, where the trace should have told */
	bool takes_all, has_read_host;
};

struct observer thread_times__observer(struct thread_times *times);
/* Adds the stretches that are under way at `time`. Call it once, or once before each restart. */
void thread_times__close(struct thread_times *times, s64 time);
/* Forgets the sums, and counts from `time` on. */
void thread_times__restart(struct thread_times *times, s64 time);
void thread_times__free(struct thread_times *times);

/* The time that is unknown because the kernel hid a switch or scheduler events were lost. */
u64 thread_times__hidden_ns(const struct thread_times *times);

/* Whether seatrace's own recorder made the trace, and no other tracer. */
bool host__is_own_recording(const struct host *host);
