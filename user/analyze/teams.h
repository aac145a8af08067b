/* SPDX-License-Identifier: BSD-3-Clause */
/* Whiles in which several threads work and then meet: up to a barrier, or to a group's end. */
#pragma once

#include "analyze/history.h"
#include "util/map.h"

struct arrival {
	const struct thread *thread;
	s64 time;
	u64 barrier;
};

typedef VEC(struct arrival) arrival_vec;

struct phase {
	const struct thread *leader;
	const struct label *group; /* or NULL */
	struct interval time;
	arrival_vec arrivals; /* one for each thread */
	bool has_stand_ins;   /* see stands_for_group() */
};

/* All zero is an empty one. */
struct teams {
	VEC(struct phase *) phases;
	struct map open_groups;
	arrival_vec waiting;
	size_t arrival_count;
};

/* Notes a thread's arrival, in place of any earlier one. */
void arrivals__put(arrival_vec *arrivals, struct arrival arrival);

void teams__add_point(struct teams *teams, const struct point *point);
void teams__add_span(struct teams *teams, const struct span *ended);
void teams__forget(struct teams *teams);
