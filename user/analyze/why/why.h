/* SPDX-License-Identifier: BSD-3-Clause */
/* Explains the slowest instances in a trace, which it plays twice. */
#pragma once

#include "analyze/why/tails.h"

struct why_options {
	const char *task; /* a glob, or NULL for the tasks with the worst tails */
	u32 count;
	bool fills_count;     /* also with instances that are of little interest */
	struct filter filter; /* the one that the timeline was made with */
};

struct why {
	VEC(const struct finding *) listed; /* a trigger's first, and then the slowest */
	tail_vec tails;
	VEC(struct finding) findings; /* all that were explained */
	const struct trace_summary *summary;
	/* What those point into. */
	struct outliers outliers;
	struct timeline *replay;
};

/* Plays `timeline`, which must outlive `why`. Call why__free even if this fails. */
int why__run(struct why *why, const struct why_options *options, struct timeline *timeline,
	     struct trace_reader *reader);
void why__free(struct why *why);
