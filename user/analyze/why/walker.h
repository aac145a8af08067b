/* SPDX-License-Identifier: BSD-3-Clause */
/* The state of a walk, and the steps that stay on one thread. Private to the walk's files. */
#pragma once

#include "analyze/why/walk.h"

/* So much running passes for the mere handling of a wake-up. */
#define BRIEF (200 * NS_PER_US)

struct walker {
	const struct window *window;
	const struct thread *thread;
	s64 time; /* all that is later has its leg */
	s64 floor;
	history *legs; /* the latest first */
	/* The later sleep, which an earlier one on the same object may be part of. */
	struct slice sleep;
	s64 run_since_sleep;
	s64 run_in_segment; /* between `time` and the end of the thread's segment */
	u32 hops_in_place;
	s64 slept_ns;	   /* in `sleep` and those that it was found to be part of */
	bool doubts_waker; /* of `sleep`, which therefore has none */
	bool is_party;	   /* the thread is one that was waited for */
};

static inline struct slice walker__slice(const struct walker *walker, s64 floor)
{
	return window__slice(walker->window, walker->thread,
			     (struct interval){ MAX(floor, walker->floor), walker->time });
}

static inline bool slice__is_idle(const struct slice *slice)
{
	return slice__state(slice) == STATE_BLOCKED && !slice->task;
}

/* The leg ends at walker->time. */
void walker__add_leg(struct walker *walker, struct slice leg);
/* Adds a slice of the thread as it is, but for who held its CPU or really ended its sleep. */
void walker__take(struct walker *walker, struct slice slice);
/* Returns false if the walk has gone in circles, and must stay. */
bool walker__hop(struct walker *walker, const struct thread *thread);
/* The request was ready from `ready` on, while the thread did something else. */
void walker__queue(struct walker *walker, s64 ready);
/* The request was laid down from `start` on, until something made it ready. Returns that wait. */
struct slice walker__suspension(const struct walker *walker, const struct resume *resume,
				s64 start);
