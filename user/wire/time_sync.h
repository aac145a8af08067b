/* SPDX-License-Identifier: BSD-3-Clause */
/* The lines that tie an ftrace recording to our clocks, written alike by collector and recorder. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "wire/characters.h"
#include "wire/counter.h"

#define TRACE_MARKER_VARIABLE "SEATRACE_TRACE_MARKER"
#define TRACE_MARKER_PATH "/sys/kernel/tracing/trace_marker"
#define TRACE_MARKER_OLD_PATH "/sys/kernel/debug/tracing/trace_marker"

/* As in Intel SEAPI, whose converter trusts the two that are closest together. */
#define TIME_SYNC_REPEATS 5
#define TIME_SYNC_LINES (TIME_SYNC_REPEATS + 2)
#define TIME_SYNC_LINE_SIZE 80

/* An empty path stands for the machine's own file. Returns a descriptor or a negative errno. */
static inline int trace_marker__open(const char *path, struct stat *status)
{
	const int flags = O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
	long fd = syscall(SYS_openat, AT_FDCWD, *path ? path : TRACE_MARKER_PATH, flags);

	if (fd < 0 && errno == ENOENT && !*path)
		fd = syscall(SYS_openat, AT_FDCWD, TRACE_MARKER_OLD_PATH, flags);
	if (fd < 0)
		return -errno;
	/* A pipe could raise SIGPIPE, and a device could do anything. */
	if (!fstat((int)fd, status) && S_ISREG(status->st_mode))
		return (int)fd;
	syscall(SYS_close, fd);
	return -EINVAL;
}

/* Makes one of the TIME_SYNC_LINES, to be written at once. Returns its length. */
static inline size_t time_sync__format(char line[TIME_SYNC_LINE_SIZE], int number)
{
	char *to;
	u64 now;

	if (number < TIME_SYNC_REPEATS) {
		to = stpcpy(line, "IntelSEAPI_Time_Sync: ");
		to = put_digits(to, read_clock(CLOCK_MONOTONIC_RAW), 1);
	} else if (number == TIME_SYNC_REPEATS) {
		to = stpcpy(line, "trace_event_clock_sync: parent_ts=");
		now = read_clock(CLOCK_MONOTONIC);
		to = put_digits(to, now / 1000000000, 1);
		*to++ = '.';
		to = put_digits(to, now % 1000000000, 9);
	} else {
		to = stpcpy(line, "trace_event_clock_sync: realtime_ts=");
		to = put_digits(to, read_clock(CLOCK_REALTIME) / 1000000, 1);
	}
	*to++ = '\n';
	return to - line;
}
