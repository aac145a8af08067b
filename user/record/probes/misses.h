/* SPDX-License-Identifier: BSD-3-Clause */
/* Counts the processes whose ITT events may have gone unseen, and names the first few. */
#pragma once

#include <pthread.h>

#include "record/bpf/tracer.h"
#include "util/map.h"

#define MAPPED_TOO_EARLY                                                                      \
	"loaded the collector %s before there was a probe on it, so its first events may be " \
	"missing; let it use the installed collector"
#define MAPPED_BEYOND_PROBE                                                                       \
	"maps the collector %s, but no probe can reach it there, as after a chmod on overlayfs, " \
	"so its events are missing; restart it"
#define MAPPINGS_LOST \
	"programs loaded code faster than the recorder could follow, so a new copy of the collector may have gone unnoticed"

/* The caller sets the first and zeroes the rest. Any thread may use it. */
struct misses {
	const struct tracer *tracer;
	pthread_mutex_t lock;
	struct map recent; /* by pid, since one miss can be noticed in several ways */
	s64 recent_since;
	u64 count;
	s64 first;
	u64 warnings;
};

void misses__deinit(struct misses *misses);
/* The text tells what the process did, and the fix. With a `pid` of 0 it is a whole sentence. */
void misses__add(struct misses *misses, pid_t pid, s64 since, const char *format, ...)
	printf_like(4, 5);
/* For what the caller has warned of itself. */
void misses__add_silently(struct misses *misses, pid_t pid, s64 since);
/* How many there were since the last call, and from when on. */
u64 misses__take(struct misses *misses, s64 *since);
