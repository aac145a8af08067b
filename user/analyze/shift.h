/* SPDX-License-Identifier: BSD-3-Clause */
/* Tells a change in a task's time from noise. docs/report.md describes the method. */
#pragma once

#include "analyze/series.h"

/* A change must be shown to exceed both. */
struct margin {
	double share; /* of the faster side's time */
	double ns;
};

struct shift {
	double p_value;		 /* for one task, not yet corrected for the number of tasks */
	double best_p_value;	 /* that so many instances could give */
	double ns;		 /* its size in one instance */
	enum thread_state cause; /* STATE_UNKNOWN if it cannot be told */
};

/* The evidence that `slow` exceeds `fast` by more than the margin. */
struct shift find_shift(const struct series *fast, const struct series *slow, struct margin margin);
