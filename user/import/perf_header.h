/* SPDX-License-Identifier: BSD-3-Clause */
/* What the comments of `perf script --header` tell of a recording. */
#pragma once

#include "import/importer.h"

/* The events whose samples stand for time on a CPU. */
enum perf_timer {
	PERF_TIMER_NONE,
	PERF_TIMER_CPU_CLOCK,
	PERF_TIMER_TASK_CLOCK,
	PERF_TIMER_CYCLES,
	PERF_TIMER_REF_CYCLES,
	PERF_TIMERS,
};

/* All zero is an empty one. */
struct perf_header {
	char *host, *kernel, *machine, *cpus, *command; /* each may be NULL */
	enum clock_name clock;
	u32 hz[PERF_TIMERS]; /* 0 where it is not stated */
	bool has_events;
	bool starts_at_exec;
	bool names_all_cpus; /* the command does */
	bool is_in_command;  /* whose arguments may hold newlines */
};

void perf_header__deinit(struct perf_header *header);
/* Takes a line that starts with "#". */
void perf_header__read(struct perf_header *header, const char *line);
/* Whether it says that all CPUs were recorded, and not just some processes. */
bool perf_header__is_system_wide(const struct perf_header *header);

/* `event` is a name such as "cycles:P" or "cpu_core/cycles/". */
enum perf_timer perf_timer__of(const char *event);
/* The samples a second that a period makes, or 0 if it does not count time. */
u32 perf_timer__hz(enum perf_timer timer, u64 period);
