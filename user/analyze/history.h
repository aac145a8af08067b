/* SPDX-License-Identifier: BSD-3-Clause */
/* What one thread, or one CPU, did over a while. */
#pragma once

#include "timeline/model.h"
#include "util/vec.h"

struct interval {
	s64 start;
	s64 end;
};

#define MAX_PATH_LENGTH 128

/* A task and the outermost MAX_PATH_LENGTH of those around it. Equal paths are equal pointers. */
struct task_path {
	const struct label *label;
	const struct task_path *parent;
	u32 depth;
};

/* A while in which nothing changed. On a CPU, only `other` is set: the thread that held it. */
struct stretch {
	s64 start;
	s64 end;
	const struct task_path *task; /* or NULL */
	const struct label *sync;     /* the ITT object that it waited for, or NULL */
	const struct thread *other;   /* the waker, or NULL */
	const struct stack *stack;    /* where it blocked, or NULL */
	u16 cpu;		      /* where it ran or waited to */
	u16 next_cpu;		      /* where that wait ended */
	u16 switch_state;
	u8 state;     /* thread_state */
	bool is_open; /* blocked, with no end in sight */
};

/* In order, with no overlap. All zero is an empty one. */
struct history {
	VEC(struct stretch) stretches;
};

void history__add(struct history *history, const struct stretch *stretch);
/*
 * Leaves about `count` stretches, by moving their edges to a grid. A short one survives if it
 * holds a grid line, so each kind of stretch keeps its share of the time.
 */
void history__thin(struct history *history, size_t count);

struct history_cursor {
	const struct stretch *next, *end;
	struct interval within;
	struct stretch stretch; /* cut to the interval */
};

struct history_cursor history__find(const struct history *history, struct interval within);
bool history_cursor__next(struct history_cursor *cursor);

#define history_for_each(cursor, history, within)                           \
	for (struct history_cursor cursor = history__find(history, within); \
	     history_cursor__next(&(cursor));)

static inline s64 stretch__ns(const struct stretch *stretch)
{
	return stretch->end - stretch->start;
}

static inline struct interval stretch__interval(const struct stretch *stretch)
{
	return (struct interval){ stretch->start, stretch->end };
}

/* Adds the time in each state to `state_ns`. */
void history__split(const struct history *history, struct interval within,
		    s64 state_ns[THREAD_STATES]);
