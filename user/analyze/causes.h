/* SPDX-License-Identifier: BSD-3-Clause */
/* Sorts a while of a thread's time by what it went to, and by who is responsible. */
#pragma once

#include "analyze/critical_path.h"
#include "analyze/tally.h"

enum reason {
	REASON_WORK,	  /* running */
	REASON_CPU_TAKEN, /* runnable */
	REASON_CPU_IDLE,  /* runnable, though nobody else had the CPU */
	REASON_THROTTLED,
	REASON_CPU_UNKNOWN,
	REASON_THREAD, /* blocked until a thread woke it */
	REASON_TIMER,  /* blocked until an interrupt did */
	REASON_DISK,
	REASON_KERNEL, /* uninterruptible, and not for a disk */
	REASON_STOPPED,
	REASON_UNENDED, /* blocked, and never seen to wake */
	REASONS,
};

struct cause {
	enum reason reason;
	s64 ns;	      /* beyond what is typical, once a baseline has been taken off */
	s64 total_ns; /* all of it */
	const struct thread *thread; /* whose time it is */
	const struct label *task;    /* the child task that most of it lay in, or NULL */
	const struct label *sync;    /* the wait for an ITT object that it lay in, or NULL */
	const struct stack *stack;   /* where most of it was blocked, or NULL */
	struct time_tally functions; /* by frame, if it was sampled */
	/* Who held the CPU or ended the sleep, and the task that they were in meanwhile. */
	const struct thread *by;
	const struct label *by_task;
	u32 by_count; /* above 1 when `by` is just the foremost of so many in its process */
	/* What kept `by` for much of that time, if not its own work. */
	struct cause *because;
};

typedef VEC(struct cause) cause_vec;

enum thread_state reason__state(enum reason reason);

/* `depth` is the number of open tasks on `owner` that do not count as children. Largest first. */
cause_vec causes__find(const struct scene *scene, const struct critical_path *path,
		       const struct thread *owner, u32 depth);
void causes__sort(cause_vec *causes);
void cause__deinit(struct cause *cause);
void causes__free(cause_vec *causes);
