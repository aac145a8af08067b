/* SPDX-License-Identifier: BSD-3-Clause */
/* Sorts the legs of a path by what they went to, and follows each wait to who was not waiting. */
#pragma once

#include "analyze/why/tally.h"
#include "analyze/why/walk.h"

struct rival {
	const struct thread *thread;
	s64 bytes;
};

struct cause {
	enum reason reason;
	s64 ns;			 /* beyond what is typical, once a baseline has been taken off */
	s64 total_ns;		 /* all of it */
	struct interval longest; /* of its legs */
	struct interval hull;	 /* of those on its thread */
	const struct thread *thread;  /* whose time it is */
	const struct label *task;     /* the child task that most of it lay in, or NULL */
	const struct task_path *path; /* of that */
	const struct label *sync;     /* the wait for an ITT object that it lay in, or NULL */
	const struct stack *stack;    /* where most of it was blocked, or NULL */
	struct wait wait;	      /* that most of it lay in */
	struct time_tally functions;  /* by frame, if it was sampled */
	/* How often `task` ran, and how often it typically does; 0 unless that is notably less. */
	u64 calls, typical_calls;
	u64 faults; /* 0 if they were not counted */
	enum call_pattern {
		CALLS_UNKNOWN,
		ONE_CALL,
		MANY_CALLS,
	} call_pattern;
	VEC(struct rival) rivals; /* who else loaded its disk */
	/* Who held the CPU or ended the sleep, and the task that they were in meanwhile. */
	const struct thread *by;
	const struct task_path *by_task;
	u32 by_count; /* above 1 when `by` is just the foremost of so many of its kind */
	enum kin {
		KIN_NONE,
		KIN_PROCESS,
		KIN_NAME,
		KIN_PARENT,
		KIN_OBJECT,
		KINS,
	} kin;
	/* A task with arguments that the culprit at the end of the chain was in, or NULL. */
	const struct label *argued_task;
	struct argument *arguments;
	u32 relays; /* threads between this link and the next that did nothing but wait */
	VEC(struct cause *) parts; /* of that time of `by` */
	/* Of those, the one with most of `ns`, and another large one; or NULL. */
	struct cause *because, *besides;
};

typedef VEC(struct cause) cause_vec;

static inline struct cause *cause__largest_part(const struct cause *link)
{
	return link->parts.count ? link->parts.items[0] : NULL;
}

/*
 * Largest first. `owner` is the thread that began the instance, or NULL. Each part of a wait that
 * took `least_ns` is followed, since which of them is unusual shows only against the baseline.
 */
cause_vec causes__find(const struct window *window, history *legs, const struct thread *owner,
		       s64 least_ns);
/* Sets `because` and `besides` all along, once `ns` is final. */
void cause__choose_chain(struct cause *cause);
void causes__sort(cause_vec *causes);
void cause__deinit(struct cause *cause);
void causes__free(cause_vec *causes);

static inline const struct cause *cause__root(const struct cause *cause)
{
	while (cause->because)
		cause = cause->because;
	return cause;
}
