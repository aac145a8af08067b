/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How long a thread has been in each state. A span's share is the difference between two readings
 * of the totals, so a switch costs the same however many spans are open.
 */
#pragma once

#include "timeline/model.h"
#include "util/vec.h"

struct state_log {
	s64 since;		  /* when the present state began */
	s64 total[THREAD_STATES]; /* up to then */
	/* The latest stretches before it, for events that tell of the past. */
	VEC(struct past_state {
		s64 start;
		enum thread_state state;
	})
	past;
	u32 switch_state;
	bool was_woken_early; /* while still on its CPU, on its way to sleep */
};

/* Closes the present stretch, which was spent in `state`. `time` is not before `since`. */
void state_log__close(struct state_log *log, enum thread_state state, s64 time, bool remember);
void state_log__forget(struct state_log *log);

/* Takes out of `totals` what came between `time` and `since`, as far as that is remembered. */
void state_log__rewind(const struct state_log *log, s64 time, s64 totals[THREAD_STATES]);

static inline void state_log__read(const struct state_log *log, enum thread_state state, s64 time,
				   s64 totals[THREAD_STATES])
{
	for (int i = 0; i < THREAD_STATES; i++)
		totals[i] = log->total[i];
	if (likely(time >= log->since))
		totals[state] += time - log->since;
	else
		state_log__rewind(log, time, totals);
}
