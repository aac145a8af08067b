/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The little that all parts of the model share. Each tracker keeps its state to itself, and calls
 * only those before it in the list below.
 */
#pragma once

#include "timeline/model/budget.h"
#include "timeline/model/clock.h"
#include "timeline/observer.h"

typedef VEC(struct observer) observer_vec;

struct model {
	s64 now;	  /* of the latest event so far */
	s64 next_due;	  /* while a batch plays: the time of whatever else comes next */
	s64 range_start;  /* 0 if the range starts with the trace */
	s64 watched_from; /* plain tasks that end before this need not be played */
	bool is_in_range; /* observers are called only then */
	bool is_live;
	bool is_stopped;
	bool ignores_stacks;
	bool shows_segments, shows_links, shows_teams; /* some observer wants them */
	bool has_shown_span;
	u64 last_serial;
	observer_vec observers;
	observer_vec of_begins, of_ends; /* those that take spans, which are most of all events */
	/* Sources that stand on others. They see scheduler events and stretches, in any range. */
	observer_vec taps;
	struct filter filter;
	struct budget budget;
	struct clock_map clocks;

	struct names *names;
	struct paths *paths;
	struct stacks *stacks;
	struct identity_table *identities;
	struct threads *threads;
	struct states *states;
	struct links *links;
	struct barriers *barriers;
	struct spans *spans;

	struct trace_summary summary;
};

#define notify(observers, callback, ...)                                              \
	do {                                                                          \
		vec_for_each(observer_, observers)                                    \
			if (observer_->callback)                                      \
				observer_->callback(observer_->context, __VA_ARGS__); \
	} while (0)

static inline void model__note(struct model *model, enum anomaly anomaly)
{
	model->summary.anomalies[anomaly]++;
}

static inline void model__check_budget(struct model *model)
{
	model->is_stopped |= budget__is_exceeded(&model->budget);
}
