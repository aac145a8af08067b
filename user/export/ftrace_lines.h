/* SPDX-License-Identifier: BSD-3-Clause */
/* Lines as the kernel's ftrace prints them, for the systrace and chrome exports. */
#pragma once

#include "timeline/timeline.h"
#include "util/output.h"
#include "util/vec.h"

/* All zero but for `out` and `timeline` is an empty one. */
struct ftrace_lines {
	struct output *out;
	const struct timeline *timeline;
	s64 last_time;
	bool has_header;
	VEC(struct ftrace_cpu {
		const struct thread *occupant; /* as the reader believes; NULL for the idle task */
		bool has_switched;
	})
	cpus;
	VEC(u32) last_cpus; /* by thread, plus 1 */
};

/* Does nothing the second time. Every line calls it. */
void ftrace_lines__header(struct ftrace_lines *lines);
/* Writes a line up to its event's name. `thread` is NULL for the idle task. */
void ftrace_lines__begin(struct ftrace_lines *lines, const struct thread *thread, u32 cpu,
			 s64 time);
void ftrace_lines__sched(struct ftrace_lines *lines, const struct sched_event *event);
void ftrace_lines__loss(struct ftrace_lines *lines, const struct loss *loss);
/* Also frees all memory. */
void ftrace_lines__finish(struct ftrace_lines *lines);
