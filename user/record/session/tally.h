/* SPDX-License-Identifier: BSD-3-Clause */
/* What a recording holds, and what it has lost. */
#pragma once

#include "store/records.h"

struct tally {
	u64 itt_events;
	u64 sched_events;
	u64 samples;
	u64 blocking_stacks;
	u64 tracepoints;
	u64 lost[LOSS_KINDS];
	u64 bytes; /* before compression */
};

static inline void tally__add(struct tally *tally, const struct record *record)
{
	const struct record_batch *batch = record__as_batch(record);
	const struct record_loss *loss = record__as(record, struct record_loss);
	enum record_class class = record__layout(record)->counts_as;

	tally->bytes += record__size(record);
	if (batch) {
		tally->itt_events += batch->count;
		tally->lost[LOSS_ITT] += batch->dropped;
	} else if (class == CLASS_SCHED) {
		tally->sched_events++;
	} else if (class == CLASS_ITT) {
		tally->itt_events++;
	} else if (class == CLASS_SAMPLE) {
		tally->samples++;
	} else if (class == CLASS_BLOCKING) {
		tally->blocking_stacks++;
	} else if (record->kind == RECORD_LOSS && loss && loss->what < LOSS_KINDS) {
		tally->lost[loss->what] += loss->count;
	}
}

/* Adds `part` to the tally, and clears it. */
static inline void tally__move(struct tally *tally, struct tally *part)
{
	tally->itt_events += part->itt_events;
	tally->sched_events += part->sched_events;
	tally->samples += part->samples;
	tally->blocking_stacks += part->blocking_stacks;
	tally->tracepoints += part->tracepoints;
	for (int what = 0; what < LOSS_KINDS; what++)
		tally->lost[what] += part->lost[what];
	tally->bytes += part->bytes;
	*part = (struct tally){};
}
