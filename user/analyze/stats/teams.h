/* SPDX-License-Identifier: BSD-3-Clause */
/* How evenly each parallel region shares its work out. */
#pragma once

#include "timeline/observer.h"
#include "util/map.h"
#include "util/vec.h"

/* The times are sums over its instances. */
struct team_stats {
	const struct label *label;
	u64 count;
	u32 threads; /* the most */
	u64 total_ns;
	u64 thread_ns; /* the duration times the team's size */
	u64 work_ns, runnable_ns;
	u64 most_work_ns, least_work_ns; /* of any one thread */
	u64 saving_ns;			 /* by which the most exceeded the mean */
};

/* All zero is an empty one. */
struct teams {
	struct map by_label;
	VEC(struct team_stats *) rows;
};

struct observer teams__observer(struct teams *teams);
/* The largest saving comes first. */
void teams__sort(struct teams *teams);
void teams__free(struct teams *teams);
