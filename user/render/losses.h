/* SPDX-License-Identifier: BSD-3-Clause */
/* How commands sum up what was lost, and word the limits that were hit. */
#pragma once

#include "analyze/stats/thread_times.h"

/* A batch that could not be read counts as one. */
static inline u64 lost_of_any_kind(const u64 lost[LOSS_KINDS])
{
	u64 sum = 0;

	for (int what = 0; what < LOSS_KINDS; what++)
		sum += lost[what];
	return sum;
}

/* What was lost, as "12 ITT; 1 process", for free(). */
char *describe_losses(const u64 lost[LOSS_KINDS]);
/* What would avoid that. It depends on what made the trace at `path`. */
const char *loss_advice(const char *path, const struct trace_summary *summary);
/* How much of the threads' time the trace fails to tell, and why, for free(); or NULL. */
char *describe_hidden_time(const struct thread_times *times);

struct anomaly_words {
	const char *key;  /* in JSON */
	const char *text; /* what was counted */
};

extern const struct anomaly_words anomaly_words[ANOMALIES];
