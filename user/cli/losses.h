/* SPDX-License-Identifier: BSD-3-Clause */
/* The one figure by which commands sum up what was lost. */
#pragma once

#include "util/base.h"
#include "wire/record.h"

/* ITT and scheduler events; a batch that could not be read counts as one. */
static inline u64 lost_events(const u64 lost[LOSS_KINDS])
{
	return lost[LOSS_ITT] + lost[LOSS_SCHED] + lost[LOSS_UNREAD];
}
