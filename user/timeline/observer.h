/* SPDX-License-Identifier: BSD-3-Clause */
/* How the model is watched, and how much of it. */
#pragma once

#include <stddef.h>

#include "timeline/model.h"

/* Any callback may be NULL. Each span that begins also ends, and a thread's tasks nest. */
struct observer {
	void *context;
	void (*span_begin)(void *context, struct span *span);
	void (*span_end)(void *context, struct span *span);
	void (*point)(void *context, const struct point *point);
	void (*sched)(void *context, const struct sched_event *event);
	/* These two are shown as they end, for every thread. By then it has its next segment. */
	void (*stretch)(void *context, const struct stretch *stretch);
	void (*segment)(void *context, const struct segment *segment);
	/* The running in this while, part of which has been shown, turns out to have been a spin.
	 */
	void (*spin)(void *context, const struct stretch *spin);
	void (*link)(void *context, const struct link *link);
	void (*team)(void *context, const struct team *team); /* never in a live timeline */
	void (*sample)(void *context, const struct sample *sample);
	void (*usage)(void *context, const struct usage *usage);
	void (*tracepoint)(void *context, const struct tracepoint_event *event);
	void (*loss)(void *context, const struct loss *loss);
	/* Everything before the time that timeline__set_alarm was given has been shown. */
	void (*alarm)(void *context, s64 time);
	/* A live timeline is about to free what is no longer used: see model.h. */
	void (*sweep)(void *context);
};

/* All zero selects all. Pids and the domain select spans and points; pids, tracepoints too. */
struct filter {
	s64 from; /* from the start of the trace */
	s64 to;	  /* likewise, and not included; 0 is the end */
	const u32 *pids;
	size_t pid_count;
	const char *domain; /* a glob */
};

static inline bool filter__takes_pid(const struct filter *filter, u32 pid)
{
	for (size_t i = 0; i < filter->pid_count; i++)
		if (filter->pids[i] == pid)
			return true;
	return !filter->pid_count;
}

/* For an observer's `sweep`. Each takes NULL, and also keeps what its object points at. */
void timeline__keep_name(const char *name);
void timeline__keep_label(const struct label *label);
void timeline__keep_track(const struct track *track);
void timeline__keep_process(const struct process *process);
void timeline__keep_thread(const struct thread *thread);

/* Whether the filter's pids take in this thread, for observers of stacks and samples. */
bool thread__is_selected(const struct thread *thread);

/*
 * The path of an open span, or NULL for NULL. Not for a live timeline. With too many paths, a task
 * counts as if none were around it, and summary.cut_paths tells.
 */
const struct task_path *span__path(const struct span *span);
/* What the state_ns of an open span would be if it ended at `time`. */
void span__split_so_far(const struct span *span, s64 time, s64 state_ns[THREAD_STATES]);
