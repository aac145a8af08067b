/* SPDX-License-Identifier: BSD-3-Clause */
/* The tasks of two traces, paired by domain and name and judged. */
#pragma once

#include "analyze/distribution.h"
#include "analyze/shift.h"
#include "timeline/timeline.h"
#include "util/map.h"

/* The chance that noise makes any task of a comparison come out slower. */
#define FALSE_ALARM_RATE 0.01

/* All but `cut` is of the instances that were seen whole. */
struct task_times {
	const struct label *label;
	struct series series;
	struct distribution durations;
	u64 cut;
};

/* One trace. All zero but for the options is an empty one. It points at the timeline's labels. */
struct profile {
	const char *task; /* a glob, or NULL */
	bool ignores_runnable;
	VEC(struct task_times *) by_label;
	VEC(struct task_times *) tasks; /* those that match */
	double others_running_ns;	/* of processes that were not recorded for their own sake */
	s64 first_state, last_state;
	struct map busy_until_by_cpu;
};

/* In the order in which they are listed. */
enum verdict {
	VERDICT_SLOWER,
	VERDICT_FASTER,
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
	struct shift
		shift; /* if slower or faster; its p-value is corrected for the number of tasks */
};

struct comparison {
	struct margin margin;
	VEC(struct change) changes;
	size_t counts[VERDICTS];
};

struct observer profile__observer(struct profile *profile);
/* How many CPUs other processes kept busy on average, as far as the trace shows. */
double profile__other_load(const struct profile *profile);
void profile__free(struct profile *profile);

/* The comparison points into both profiles. */
void comparison__make(struct comparison *comparison, struct profile *old, struct profile *new,
		      struct margin margin);
void comparison__free(struct comparison *comparison);

/* Whether both sides have a whole instance. */
static inline bool change__is_paired(const struct change *change)
{
	return change->old && change->new && change->old->series.count && change->new->series.count;
}
