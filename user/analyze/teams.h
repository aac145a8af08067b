/* SPDX-License-Identifier: BSD-3-Clause */
/* Whiles in which several threads work and then meet: up to a barrier, or to a group's end. */
#pragma once

#include "analyze/history.h"
#include "util/map.h"

struct arrival {
	const struct thread *thread;
	s64 time;
};

typedef VEC(struct arrival) arrival_vec;

struct phase {
	const struct thread *leader;
	const struct label *group; /* or NULL */
	struct interval time;
	arrival_vec arrivals; /* one for each thread */
	bool has_stand_ins;   /* see stands_for_group() */
	bool lacks_arrivals;  /* some found no room */
};

/* All zero is an empty one. */
struct teams {
	VEC(struct phase *) phases;
	struct map open_groups;
	struct map places;   /* by group and thread: the index in `arrivals`, plus 1 */
	struct map waiters;  /* by thread index */
	struct map barriers; /* the latest waiter at each */
	size_t arrival_count;
	u64 left_out; /* phases and arrivals, for lack of room; never forgotten */
};

void teams__add_point(struct teams *teams, const struct point *point);
void teams__add_span(struct teams *teams, const struct span *ended);
void teams__forget(struct teams *teams);
