/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The second pass of `why`: remembers what every thread and CPU did while some instance that is to
 * be explained was open. Memory is bounded, so in a very busy window the short slices are blurred.
 */
#pragma once

#include "analyze/why/history.h"
#include "analyze/why/requests.h"
#include "timeline/timeline.h"

/* A thread took up a task that had been laid down. */
struct resume {
	s64 time;
	s64 suspended_at;
	s64 ready;		    /* or 0 */
	const struct thread *waker; /* or NULL */
	const struct detail *detail;
};

/* A barrier, as the leader of its team saw it. */
struct barrier {
	s64 start; /* of the team's work */
	struct arrival {
		const struct thread *thread;
		s64 time;
	} last, middle;
	u32 team_size;
};

/* `requests` must outlive the window. */
struct window *window__new(struct timeline *timeline, struct requests *requests);
void window__free(struct window *window);
struct observer window__observer(struct window *window);
/* From `now` on, nothing before `start` is of use. */
void window__move(struct window *window, s64 start, s64 now);
void window__warn_of_limits(const struct window *window);
/* The earliest time that is still of use, or INT64_MAX. */
s64 window__start(const struct window *window);

const struct timeline *window__timeline(const struct window *window);
/* The slice that holds the instant before `within.end`, cut to `within`. Never an empty one. */
struct slice window__slice(const struct window *window, const struct thread *thread,
			   struct interval within);
/* Likewise. `by` is NULL where the holder is not known. */
struct slice window__holder(const struct window *window, u32 number, struct interval within);
/* Whether the thread is of that process, or was started from it. */
bool window__descends(const struct window *window, const struct thread *thread,
		      const struct process *process);
/* Both give the latest at or before `time`, or NULL. */
const struct resume *window__resume(const struct window *window, const struct thread *thread,
				    s64 time);
const struct barrier *window__barrier(const struct window *window, const struct thread *leader,
				      s64 time);
/* Sets `count` to the number of the thread's samples in that while, and returns the first. */
const struct sample *window__samples(const struct window *window, const struct thread *thread,
				     struct interval during, size_t *count);

/* Goes backwards in time. */
#define window_for_each(each, window, thread, within)                                         \
	for (struct slice each = { .time.start = (within).end };                              \
	     (each).time.start > (within).start &&                                            \
	     ((each) = window__slice(window, thread,                                          \
				     (struct interval){ (within).start, (each).time.start }), \
	     true);)
