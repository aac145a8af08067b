/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A time namespace shifts the clocks that a process reads, and not those of BPF, perf and ftrace.
 * So that all agree, collector and recorder take the shift off, and a trace has the kernel's times.
 */
#pragma once

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "wire/types.h"

/* In nanoseconds, by clock id. Each program or library has one table. */
__attribute__((weak, visibility("hidden"))) u64 clock_shifts[CLOCK_BOOTTIME + 1];

/* A line is the clock's name, seconds and nanoseconds. */
static inline u64 parse_clock_shift(const char *text, const char *name)
{
	char *at = strstr(text, name);
	u64 seconds;

	if (!at)
		return 0;
	seconds = strtoll(at + strlen(name), &at, 10);
	return seconds * 1000000000 + strtoll(at, NULL, 10);
}

/* Reaches no cancellation point. */
static inline void find_clock_shifts(void)
{
	struct stat own, of_children;
	char text[128] = "";
	long fd;

	/* The file tells of the namespace that children get. */
	if (stat("/proc/self/ns/time", &own) ||
	    stat("/proc/self/ns/time_for_children", &of_children) ||
	    own.st_ino != of_children.st_ino)
		return;
	fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	syscall(SYS_read, fd, text, sizeof(text) - 1);
	syscall(SYS_close, fd);
	clock_shifts[CLOCK_MONOTONIC] = parse_clock_shift(text, "monotonic");
	clock_shifts[CLOCK_MONOTONIC_RAW] = clock_shifts[CLOCK_MONOTONIC];
	clock_shifts[CLOCK_BOOTTIME] = parse_clock_shift(text, "boottime");
}
