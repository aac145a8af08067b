/* SPDX-License-Identifier: BSD-3-Clause */
/* The figures by which commands sum up what was lost. */
#pragma once

#include "util/base.h"
#include "wire/record.h"

/* ITT and scheduler events; a batch that could not be read counts as one. */
static inline u64 lost_events(const u64 lost[LOSS_KINDS])
{
	return lost[LOSS_ITT] + lost[LOSS_SCHED] + lost[LOSS_UNREAD];
}

/* With process events, stacks and tracepoints too. */
static inline u64 lost_of_any_kind(const u64 lost[LOSS_KINDS])
{
	u64 sum = 0;

	for (int what = 0; what < LOSS_KINDS; what++)
		sum += lost[what];
	return sum;
}
