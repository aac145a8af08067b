// SPDX-License-Identifier: BSD-3-Clause
#include "collector/clock.h"

#include <string.h>

#include "collector/files.h"
#include "wire/event.h"

#define LIFETIMES_PER_SECOND 100

/* Two readings of one instant, which give the counter's rate. */
static u64 first_ticks, first_ns;

u64 clock__to_ns(u64 ticks)
{
	u64 all_ticks, all_ns;

	if (clock__kind() == BATCH_CLOCK_MONOTONIC)
		return ticks;
	all_ns = read_clock(CLOCK_MONOTONIC_RAW) - first_ns;
	all_ticks = read_counter() - first_ticks;
	return ticks < all_ticks ? (u64)((double)ticks / (double)all_ticks * (double)all_ns) : 0;
}

u32 clock__batch_lifetime(void)
{
	u64 ticks = EVENT_TICK_MASK;

	if (clock__kind() == BATCH_CLOCK_MONOTONIC)
		return NS_PER_S / LIFETIMES_PER_SECOND;
#ifdef __aarch64__
	/* This counter can be as slow as a few MHz, but it tells its rate. */
	__asm__("mrs %0, cntfrq_el0" : "=r"(ticks));
	ticks /= LIFETIMES_PER_SECOND;
#endif
	return ticks && ticks < EVENT_TICK_MASK ? ticks : EVENT_TICK_MASK;
}

void clock__choose(void)
{
	char source[32] = "";

	find_clock_shifts();
	file__read(CLOCKSOURCE_PATH, source, sizeof(source) - 1);
	gate__set_detour(DETOUR_CLOCK, strcmp(source, COUNTER_CLOCKSOURCE "\n") != 0);
	first_ns = read_clock(CLOCK_MONOTONIC_RAW);
	first_ticks = clock__now();
}
