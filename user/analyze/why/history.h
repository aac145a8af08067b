/* SPDX-License-Identifier: BSD-3-Clause */
/* What one thread or one CPU did over a while, or what an instance's path consists of. */
#pragma once

#include "analyze/why/instance.h"
#include "util/vec.h"

/* What few slices have. Equal ones are equal pointers. */
struct detail {
	const struct stack *stack;
	const struct label *sync;
	struct wait wait;
};

/* A while in which neither the stretch nor the segment changed. On a CPU, only `by` is set. */
struct slice {
	struct interval time;
	const struct thread *thread;
	const struct task_path *task; /* or NULL */
	const struct request
		*request;	     /* the innermost being explained that it is part of, or NULL */
	const struct thread *by;     /* the waker, or the holder of the CPU; or NULL */
	const struct detail *detail; /* or NULL */
	u32 calls : 23;		     /* instances of `task` that began in it */
	u32 reason : 6;
	u32 ends_segment : 1;
	u32 is_taken_up : 1; /* `task` is an overlapped one */
	u32 is_in_group : 1; /* in the task that stands for one */
	u16 first_cpu, cpu;  /* where a wait for a CPU began and ended */
};

#define NO_SLICE_CPU UINT16_MAX

/* In order, with no overlap. */
typedef VEC(struct slice) history;

void history__add(history *slices, const struct slice *slice);
/* The last that starts before `time`, or NULL. */
struct slice *history__before(const history *slices, s64 time);
void history__forget_before(history *slices, s64 time);
/* From `time` on, the thread turns out to have worked on what `like` has. */
void history__relabel(history *slices, s64 time, const struct slice *like);
/* The thread's running from the spin's start on turns out to have been part of it. */
void history__add_spin(history *slices, const struct slice *spin);
/*
 * Leaves about `count` slices. Long ones keep their exact times. Short ones that lie close together
 * are summed by kind, so each kind keeps its total and only its place is blurred.
 */
void history__compact(history *slices, size_t count);
void history__reverse(history *slices);
void history__split(const history *slices, s64 state_ns[THREAD_STATES]);

static inline s64 slice__ns(const struct slice *slice)
{
	return interval__ns(slice->time);
}

static inline enum thread_state slice__state(const struct slice *slice)
{
	return reason__state(slice->reason);
}
