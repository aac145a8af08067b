/* SPDX-License-Identifier: BSD-3-Clause */
/* What the test programs share. They tell the test what they did in lines of JSON. */
#pragma once

#include <ittnotify.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define NS_PER_MS 1000000LL

#define require(condition)                                                                        \
	do {                                                                                      \
		if (!(condition)) {                                                               \
			fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition); \
			_exit(99);                                                                \
		}                                                                                 \
	} while (0)

/* Unbuffered, so that neither a fork nor a crash doubles or drops a line. */
#define tell(format, ...) dprintf(STDOUT_FILENO, format "\n", ##__VA_ARGS__)

struct scenario {
	const char *name;
	void (*run)(void);
};

static inline int run_scenario(const char *name, const struct scenario *scenarios, size_t count)
{
	for (size_t i = 0; name && i < count; i++) {
		if (!strcmp(name, scenarios[i].name)) {
			scenarios[i].run();
			return 0;
		}
	}
	fputs("the first argument must name a scenario\n", stderr);
	return 2;
}

static inline __itt_domain *test_domain(void)
{
	return __itt_domain_create("test");
}

static inline __itt_string_handle *handle(const char *text)
{
	return __itt_string_handle_create(text);
}

static inline void begin(const char *name)
{
	__itt_task_begin(test_domain(), __itt_null, __itt_null, handle(name));
}

static inline void end(void)
{
	__itt_task_end(test_domain());
}

static inline void emit_tasks(const char *name, long count)
{
	__itt_domain *domain = test_domain();
	__itt_string_handle *task = handle(name);

	for (long i = 0; i < count; i++) {
		__itt_task_begin(domain, __itt_null, __itt_null, task);
		__itt_task_end(domain);
	}
}

static inline void emit_and_tell(const char *name, long count)
{
	emit_tasks(name, count);
	tell("{\"name\": \"%s\", \"count\": %ld, \"pid\": %d, \"tid\": %d}", name, count, getpid(),
	     gettid());
}

static inline long long clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

static inline void compute_for_ms(int ms)
{
	long long until = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * NS_PER_MS;

	/* That clock takes a system call, which a tick could find. The other does not. */
	for (long long left = ms * NS_PER_MS; left > 0;
	     left = until - clock_ns(CLOCK_THREAD_CPUTIME_ID))
		for (long long next = clock_ns(CLOCK_MONOTONIC) + left;
		     clock_ns(CLOCK_MONOTONIC) < next;)
			;
}

/* Threads and children started later inherit it. */
static inline void keep_to_this_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	require(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

static inline pthread_t start_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	require(!pthread_create(&thread, NULL, run, argument));
	return thread;
}

static inline pid_t must_fork(void)
{
	pid_t child = fork();

	require(child >= 0);
	return child;
}
