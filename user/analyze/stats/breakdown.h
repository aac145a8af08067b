/* SPDX-License-Identifier: BSD-3-Clause */
/* Statistics per label, split further by caller, by thread or by the value of an argument. */
#pragma once

#include "analyze/stats/stats.h"
#include "util/output.h"

#define BREAKDOWN_MAX_ROWS 65536
#define BREAKDOWN_MAX_DEPTH 128

/*
 * `by_caller` and `argument` exclude each other: a caller's arguments may come after its callees.
 */
struct breakdown_options {
	bool by_caller;
	bool by_thread;
	const char *argument; /* or NULL */
	const char *task;     /* a glob, or NULL. By caller, what these tasks call is kept too */
};

typedef VEC(struct breakdown_row *) breakdown_rows;

struct breakdown_row {
	struct span_stats stats;
	const struct breakdown_row *caller;
	const struct thread *thread; /* NULL unless split by thread */
	char *value;		     /* NULL for instances without the argument */
	breakdown_rows callees;
	u32 depth;
	bool is_rest;		/* the label's instances for which no more rows could be made */
	bool lacks_percentiles; /* to save memory, `durations` has only its count and maximum */
};

/* All zero but for the options is an empty one. It points at the timeline's labels and threads. */
struct breakdown {
	struct breakdown_options options;
	breakdown_rows roots;
	struct map by_key;
	breakdown_rows rest_by_label;
	breakdown_rows innermost_by_thread, innermost_by_track;
	VEC(u8) match_by_label;
	struct output value;
	size_t value_bytes, duration_bytes;
	bool found_argument;
	VEC(const char *) other_keys; /* some that were seen while the argument was not */
};

/* It uses the spans' observer_data. */
struct observer breakdown__observer(struct breakdown *breakdown);
void breakdown__free(struct breakdown *breakdown);

static inline bool breakdown_options__splits(const struct breakdown_options *options)
{
	return options->by_caller || options->by_thread || options->argument;
}
