/* SPDX-License-Identifier: BSD-3-Clause */
/* The clock that this process stamps its events with. */
#pragma once

#include "collector/gate.h"
#include "wire/counter.h"

#define NS_PER_S 1000000000LL

/* Takes the CPU's counter if the kernel keeps time by it. */
void clock__choose(void);

static inline enum batch_clock clock__kind(void)
{
	return gate__detours() & DETOUR_CLOCK ? BATCH_CLOCK_MONOTONIC : BATCH_CLOCK_COUNTER;
}

static inline u64 clock__now(void)
{
	return clock__kind() == BATCH_CLOCK_COUNTER ? read_counter() : read_clock(CLOCK_MONOTONIC);
}

/* For a length of time that has just ended. */
u64 clock__to_ns(u64 ticks);

/* How many ticks a batch stays open: under BATCH_MAX_AGE_NS, and what an event's field holds. */
u32 clock__batch_lifetime(void);
