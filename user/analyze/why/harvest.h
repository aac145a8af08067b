/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps, for each name and process, the slowest instances and a random sample of all. */
#pragma once

#include "analyze/stats/distribution.h"
#include "analyze/why/groups.h"
#include "timeline/timeline.h"
#include "util/vec.h"

typedef VEC(struct instance) instance_vec;

struct row {
	struct row *next; /* of the same name */
	const struct label *label;
	const struct process *process; /* NULL for all those that found no room */
	bool is_group;
	bool is_wanted;
	struct distribution durations;
	s64 bar; /* what an instance must exceed to be among the slowest */
	instance_vec slowest;
	instance_vec examples; /* with no arguments */
};

typedef VEC(struct row *) row_vec;

struct harvest *harvest__new(const char *glob, u32 wanted, const struct trigger_task *trigger);
void harvest__free(struct harvest *harvest);
struct observer harvest__observer(struct harvest *harvest);
/* Called once. Gives each name's first row; of names with one instance, only the longest few. */
const row_vec *harvest__finish(struct harvest *harvest);
/* The serial of the task that triggered the dump, which is among the slowest of its row; or 0. */
u64 harvest__trigger(const struct harvest *harvest);

/* The longest first. */
int compare_instances(const void *left, const void *right);
