/* SPDX-License-Identifier: BSD-3-Clause */
/* A run of threads that do random things: as a trace, and as a table of what really happened. */
#pragma once

#include "timeline/model.h"
#include "util/vec.h"

#define RUN_THREADS 4
#define RUN_FIRST_TID 101
#define RUN_TICKS 3000
#define RUN_TICK (100 * NS_PER_US)

/* In ticks. */
struct true_task {
	u32 thread;
	u32 depth;
	char name;
	s64 start;
	s64 end; /* RUN_TICKS if it never ended */
};

struct random_run {
	int fd;
	u8 states[RUN_THREADS][RUN_TICKS]; /* thread_state, as far as the trace tells */
	VEC(struct true_task) tasks;	   /* by their start; no two events share a tick */
};

struct random_run *random_run__new(u64 seed);
void random_run__free(struct random_run *run);
/* Another reader of its trace. */
struct trace_reader *random_run__read(const struct random_run *run);
