/* SPDX-License-Identifier: BSD-3-Clause */
/* Tells a change in a task's time from noise. docs/report.md describes the method. */
#pragma once

#include "analyze/stats/series.h"

/* A change must be shown to exceed both. */
struct margin {
	double share; /* of the faster side's time */
	double ns;
};

/* What is compared. */
enum statistic {
	STATISTIC_TYPICAL, /* sees a change in most instances, whatever the outliers do */
	STATISTIC_MEAN,	   /* sees a tail that has grown */
	STATISTICS,
};

struct run_summary {
	double ns[STATISTICS];
};

/* A task's instances on one side of a comparison. All zero is an empty one. */
struct timings {
	struct series series; /* of all runs, one after another */
	VEC(struct run_summary) runs;
};

struct shift {
	double p_value;		 /* for one task, not yet corrected for the number of tasks */
	double best_p_value;	 /* that so many instances could give */
	double ns;		 /* its size in one instance */
	enum thread_state cause; /* STATE_UNKNOWN if it cannot be told */
	bool is_ruled_out;	 /* the evidence is that there is none beyond the margin */
};

/* `run` must not be empty. */
struct run_summary summarize_run(const struct series *run);
/* The evidence that `slow` exceeds `fast` by more than the margin. */
struct shift find_shift(const struct timings *fast, const struct timings *slow,
			struct margin margin);
