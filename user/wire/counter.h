/* SPDX-License-Identifier: BSD-3-Clause */
/* The clocks that events are stamped with, read alike by the collector and the recorder. */
#pragma once

#include <time.h>

#include "wire/record.h"
#include "wire/time_namespace.h"

/* The CPU's counter is comparable between CPUs only while the kernel itself keeps time by it. */
#if defined(__x86_64__) || defined(__i386__)
#define COUNTER_CLOCKSOURCE "tsc"

static inline u64 read_counter(void)
{
	return __builtin_ia32_rdtsc();
}
#elif defined(__aarch64__)
#define COUNTER_CLOCKSOURCE "arch_sys_counter"

static inline u64 read_counter(void)
{
	u64 ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}
#else
#error "seatrace supports x86-64 and aarch64"
#endif

#define CLOCKSOURCE_PATH "/sys/devices/system/clocksource/clocksource0/current_clocksource"

/* As this process sees it. */
static inline u64 read_own_clock(clockid_t clock)
{
	struct timespec now = {};

	clock_gettime(clock, &now);
	return (u64)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* As the kernel sees it. For CLOCK_REALTIME, CLOCK_MONOTONIC(_RAW) and CLOCK_BOOTTIME. */
static inline u64 read_clock(clockid_t clock)
{
	return read_own_clock(clock) - clock_shifts[clock];
}

/* Reads every clock as of one instant. An interrupt spoils a try, so the quickest is kept. */
static inline struct clock_point read_all_clocks(void)
{
	struct clock_point best = {};
	u64 best_ticks = ~0ULL;

	for (int attempt = 0; attempt < 5; attempt++) {
		u64 boot = read_clock(CLOCK_BOOTTIME), real = read_clock(CLOCK_REALTIME);
		u64 first_raw = read_clock(CLOCK_MONOTONIC_RAW), before = read_counter();
		u64 monotonic = read_clock(CLOCK_MONOTONIC);
		u64 after = read_counter(), last_raw = read_clock(CLOCK_MONOTONIC_RAW);
		u64 ticks = after - before + (read_clock(CLOCK_BOOTTIME) - boot);

		if (ticks >= best_ticks)
			continue;
		best_ticks = ticks;
		best = (struct clock_point){
			.counter = before + (after - before) / 2,
			.monotonic = monotonic,
			.raw = first_raw + (last_raw - first_raw) / 2,
			.boot = boot,
			.real = real,
		};
	}
	return best;
}
