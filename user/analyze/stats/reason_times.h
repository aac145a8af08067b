/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Sums of time by reason, to go beside sums by state. Own work and unknown time are what the other
 * reasons leave of their states, and most names have nothing else, so NULL is an empty one. It
 * takes room only for the reasons that it has seen, and is freed with free().
 */
#pragma once

#include "timeline/model.h"
#include "util/base.h"

struct reason_times;

static inline bool reason__is_implied(enum reason reason)
{
	return reason == REASON_WORK || reason == REASON_UNKNOWN;
}

void reason_times__add(struct reason_times **times, enum reason reason, u64 ns);
void reason_times__add_all(struct reason_times **times, const s64 ns[REASONS]);

static inline void reason_times__add_span(struct reason_times **times, const struct span *span)
{
	if (unlikely(span->reason_ns))
		reason_times__add_all(times, span->reason_ns);
	else if (unlikely(!reason__is_implied(span->reason)))
		reason_times__add(times, span->reason, (u64)span->end - span->start);
}

struct reason_split {
	u64 ns[REASONS];
};

/* `state_ns` are the sums of the same time. */
struct reason_split reason_times__split(const struct reason_times *times,
					const u64 state_ns[THREAD_STATES]);
