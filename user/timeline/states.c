// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/states.h"

#define MAX_PAST_STATES 1024

void state_log__close(struct state_log *log, enum thread_state state, s64 time, bool remember)
{
	if (log->past.count == MAX_PAST_STATES) {
		log->past.count /= 2;
		memmove(log->past.items, log->past.items + log->past.count,
			log->past.count * sizeof(*log->past.items));
	}
	if (remember)
		vec_push(&log->past, (struct past_state){ log->since, state });
	else
		log->past.count = 0;
	log->total[state] += time - log->since;
	log->since = time;
}

void state_log__forget(struct state_log *log)
{
	vec_free(&log->past);
}

void state_log__rewind(const struct state_log *log, s64 time, s64 totals[THREAD_STATES])
{
	s64 reached = log->since;

	for (size_t i = log->past.count; i-- && reached > time;) {
		s64 start = MAX(log->past.items[i].start, time);

		totals[log->past.items[i].state] -= reached - start;
		reached = start;
	}
	totals[STATE_UNKNOWN] -= reached - time;
}
