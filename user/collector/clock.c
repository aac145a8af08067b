// SPDX-License-Identifier: BSD-3-Clause
#include "collector/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "wire/event.h"

#define LIFETIMES_PER_SECOND 100

u32 clock__batch_lifetime(void)
{
	u64 ticks = EVENT_TICK_MASK;

	if (clock__kind() == BATCH_CLOCK_MONOTONIC)
		return 1000000000 / LIFETIMES_PER_SECOND;
#ifdef __aarch64__
	/* This counter can be as slow as a few MHz, but it tells its rate. */
	__asm__("mrs %0, cntfrq_el0" : "=r"(ticks));
	ticks /= LIFETIMES_PER_SECOND;
#endif
	return ticks && ticks < EVENT_TICK_MASK ? ticks : EVENT_TICK_MASK;
}

__attribute__((constructor(101))) static void choose_clock(void)
{
	int saved_errno = errno;
	int fd = open(CLOCKSOURCE_PATH, O_RDONLY | O_CLOEXEC);
	char source[32] = "";

	if (fd >= 0) {
		if (read(fd, source, sizeof(source) - 1) > 0 &&
		    !strcmp(source, COUNTER_CLOCKSOURCE "\n"))
			gate__set_detour(DETOUR_CLOCK, false);
		close(fd);
	}
	errno = saved_errno;
}
