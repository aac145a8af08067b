/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The timeline's parts. merge.c puts records and events in order, and hands each to sched.c or
 * events.c. Those keep the threads, names and spans up to date, and call the observer.
 */
#pragma once

#include "timeline/budget.h"
#include "timeline/calls.h"
#include "timeline/clock.h"
#include "timeline/hosts.h"
#include "timeline/identities.h"
#include "timeline/merge.h"
#include "timeline/pairing.h"
#include "timeline/stacks.h"
#include "timeline/sweep.h"
#include "timeline/tasks.h"
#include "timeline/timeline.h"
#include "timeline/tracepoints.h"

struct timeline {
	struct observer observer;
	s64 now;	  /* of the latest event so far */
	bool is_in_range; /* the observer is called only then */
	s64 range_start;  /* 0 if the range starts with the trace */
	struct spans spans;
	struct trace_summary summary;
	u64 anomalies_of_definitions[ANOMALIES]; /* these count in any range */

	struct filter filter;
	enum {
		STATES_OF_ALL,
		STATES_OF_TARGETS,
		STATES_OF_NONE,
		STATES_OF_COVERED,
	} known_states;
	struct coverage coverage;
	s64 blind_until; /* scheduler events were lost up to this time */
	s64 complete_until;
	s64 alarm; /* or INT64_MAX */
	struct sweeps sweeps;
	struct budget budget;
	bool is_live;
	bool ignores_stacks;
	bool is_patient; /* playing stops at a batch whose names have not all arrived */
	bool has_start;
	bool has_definitions; /* they were read ahead */
	bool is_finished;
	bool is_stopped;
	struct clock_map clocks;
	struct merge merge;
	struct threads threads;
	struct map identities; /* by pid */
	struct names names;
	struct stacks stacks;
	struct map functions; /* by id; see calls.c */
	struct tracepoints tracepoints;
};

static inline const struct label_node *
timeline__label_of(struct timeline *timeline, const struct image *image, u32 domain, u32 name)
{
	u64 ids = (u64)domain << 32 | name;
	const struct label_cache_slot *slot = names__cache_slot(&timeline->names, image, ids);

	if (likely(slot->image == image && slot->ids == ids))
		return slot->label;
	return timeline__look_up_label(timeline, image, domain, name);
}

/* sched.c */
void timeline__play_record(struct timeline *timeline, const struct record *record, u32 cpu);
void timeline__describe_thread(struct timeline *timeline, const struct record_task *record);
/* Cuts its tasks and closes its last state. */
void timeline__end_thread(struct timeline *timeline, struct thread_node *thread, s64 time);
void timeline__add_loss(struct timeline *timeline, const struct loss *loss);

/* carry.c */
void timeline__play_open_span(struct timeline *timeline, const struct record_open_span *record);
void timeline__play_position(struct timeline *timeline, const struct record_position *record);

/* events.c: passes a point on, if the filter selects it. Its label must be the timeline's. */
void timeline__show_point(struct timeline *timeline, const struct point *point);
/* Whether every name that the batch's events use has arrived. */
bool timeline__can_name_events(struct timeline *timeline, const struct batch_cursor *cursor);
/* Plays the events up to and at `until`, and at least one if there is one. */
void timeline__play_events(struct timeline *timeline, struct batch_cursor *cursor, s64 until);
