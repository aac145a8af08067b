/* SPDX-License-Identifier: BSD-3-Clause */
/* A run of requests of which one is slow. It measures the delay without the tracer's help. */
#pragma once

#include <fcntl.h>
#include <sys/resource.h>

#include "support.h"

#define REQUESTS 15
#define SLOW_REQUEST 9
#define DELAY_MS 100

struct usage {
	long long wall, running, runnable;
};

static inline struct usage read_usage(void)
{
	FILE *file = fopen("/proc/thread-self/schedstat", "re");
	struct usage usage;

	require(file && fscanf(file, "%*s %lld", &usage.runnable) == 1);
	fclose(file);
	usage.running = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	usage.wall = clock_ns(CLOCK_MONOTONIC);
	return usage;
}

/* Whatever else runs on the machine then hardly gets in the way. */
static inline void take_precedence(void)
{
	int session = open("/proc/self/autogroup", O_WRONLY | O_CLOEXEC);

	require(session < 0 || write(session, "-20", 3) == 3);
	require(!setpriority(PRIO_PROCESS, 0, -20));
}

/*
 * A thread keeps its CPU until it blocks, or one of a higher priority wakes. Children inherit it.
 */
static inline void take_turns(int priority)
{
	struct sched_param parameters = { priority };

	require(!sched_setscheduler(0, SCHED_FIFO, &parameters));
}

static inline void become_hog(void)
{
	take_turns(2);
}

static inline void take_name(const char *name)
{
	pthread_setname_np(pthread_self(), name);
	tell("{\"thread\": \"%s\", \"pid\": %d, \"tid\": %d}", name, getpid(), gettid());
}

/* `prepare` may be NULL. It comes just before the slow request. */
static inline void serve(void (*handle_request)(int is_slow), void (*prepare)(void))
{
	for (int i = 0; i < REQUESTS; i++) {
		struct usage before, first, last, after;

		if (prepare && i == SLOW_REQUEST)
			prepare();
		before = read_usage();
		begin("request");
		first = read_usage();
		handle_request(i == SLOW_REQUEST);
		last = read_usage();
		end();
		after = read_usage();
		tell("{\"request\": %d, \"wall\": %lld, \"running\": %lld, \"runnable\": %lld, "
		     "\"runnable_inside\": %lld}",
		     i, after.wall - before.wall, after.running - before.running,
		     after.runnable - before.runnable, last.runnable - first.runnable);
	}
}
