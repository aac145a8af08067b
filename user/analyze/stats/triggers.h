/* SPDX-License-Identifier: BSD-3-Clause */
/* Watches a recording as it is made, for tasks that take or wait too long. */
#pragma once

#include "timeline/timeline.h"
#include "util/vec.h"

#define MAX_TRIGGERS 63
#define WHOLE_DURATION THREAD_STATES

struct trigger {
	const char *glob;
	enum thread_state measure; /* STATE_RUNNABLE, STATE_BLOCKED or WHOLE_DURATION */
	s64 limit;
};

typedef VEC(struct trigger) trigger_vec;

/* One instance that is over a limit. */
struct excess {
	const struct trigger *trigger;
	const struct span *span;
	s64 ns;
	s64 time;     /* when it ended, or else was found */
	bool is_open; /* so `ns` is still growing */
};

struct trigger_listener {
	void *context;
	/* Told once of each instance; but again of an open one, if it returns false. */
	bool (*on_excess)(void *context, const struct excess *excess);
	/* One that was taken while it was open has ended. */
	void (*on_end)(void *context, const struct excess *excess);
};

struct triggers;

/* The list must outlive the result. */
struct triggers *triggers__new(const trigger_vec *list, struct trigger_listener listener);
void triggers__free(struct triggers *triggers);
void triggers__feed(struct triggers *triggers, const struct chunk *chunk);
/* Everything before this time has been looked at. */
s64 triggers__reached(const struct triggers *triggers);

/* For people, and for free(). The names in it are untrusted. */
char *excess__describe(const struct excess *excess);
