/* SPDX-License-Identifier: BSD-3-Clause */
/* The tasks of two sets of runs, paired by domain and name and judged. */
#pragma once

#include "analyze/stats/distribution.h"
#include "analyze/stats/reason_times.h"
#include "analyze/stats/shift.h"
#include "timeline/timeline.h"
#include "util/map.h"

/* The chance that noise makes any task of a comparison come out slower. */
#define FALSE_ALARM_RATE 0.01

/* All before `cut` is of the instances that were seen whole. */
struct task_times {
	struct label label; /* a copy, which outlives the timeline of a run */
	struct timings timings;
	struct series run; /* the one that is being read */
	struct distribution durations;
	u64 state_ns[THREAD_STATES];
	struct reason_times *reasons;
	u64 cut;
	u64 over_limit;
	u64 longest;
};

/* One side's runs. All zero but for the options is an empty one. */
struct profile {
	const char *task; /* a glob, or NULL */
	bool ignores_runnable;
	u64 limit;			/* on an instance's duration; 0 for none */
	VEC(struct task_times *) tasks; /* those that match */
	size_t sorted_count;		/* the first so many, from earlier runs, are in order */
	size_t runs;
	double others_running_ns; /* of processes that were not recorded for their own sake */
	double earlier_runs_ns;

	/* Of the run that is being read. */
	VEC(struct label_use {
		bool is_seen;
		struct task_times *task; /* NULL if it does not match */
	})
	by_label;
	size_t tasks_in_run;
	bool run_has_markup; /* some of them are not those that seatrace infers */
	s64 first_state, last_state;
	struct map busy_until_by_cpu;
};

/* In the order in which they are listed. */
enum verdict {
	VERDICT_SLOWER,
	VERDICT_FASTER,
	VERDICT_INCONCLUSIVE,
	VERDICT_APPEARED,
	VERDICT_WENT,
	VERDICT_SAME,
	VERDICT_TOO_FEW,
	VERDICTS,
};

struct change {
	const struct label *label;
	struct task_times *old, *new; /* NULL on the side that lacks the task */
	enum verdict verdict;
	/* These two are set if it is slower or faster. */
	struct shift shift; /* its p-value is corrected for the number of tasks */
	enum reason reason; /* REASON_UNKNOWN unless one alone accounts for the shift */
};

struct comparison {
	struct margin margin;
	VEC(struct change) changes;
	size_t counts[VERDICTS];
	size_t old_runs, new_runs;
	u64 limit;
	u64 over_limit; /* instances on the new side */
};

struct observer profile__observer(struct profile *profile);
/* Call it after each trace has been played, before the next is or the profile is compared. */
void profile__end_run(struct profile *profile);
/* How many CPUs other processes kept busy on average, as far as the trace shows. */
double profile__other_load(const struct profile *profile);
void profile__free(struct profile *profile);

/* The comparison points into both profiles. */
void comparison__make(struct comparison *comparison, struct profile *old, struct profile *new,
		      struct margin margin);
void comparison__free(struct comparison *comparison);

/* The mean of an instance. */
struct reason_split task_times__reasons(const struct task_times *task);

/* Whether both sides have a whole instance. */
static inline bool change__is_paired(const struct change *change)
{
	return change->old && change->new && change->old->durations.count &&
	       change->new->durations.count;
}
