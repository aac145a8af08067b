// SPDX-License-Identifier: BSD-3-Clause
/* Threads and processes that come and go until standard input ends, for tools/soak. */
#include <poll.h>
#include <stdbool.h>
#include <sys/wait.h>

#include "support.h"

#define THREADS 3
#define PAUSE_MS 10
#define STEPS_PER_SLOW_REQUEST 200
#define SLOW_REQUEST_MS 300

static const char *fresh_name(char name[static 32], const char *kind)
{
	snprintf(name, 32, "%s %llx", kind, clock_ns(CLOCK_MONOTONIC));
	return name;
}

/* A process keeps its names for life, so only one that is short-lived makes new ones. */
static void *work(void *is_short_lived)
{
	char name[32];

	__itt_thread_set_name(is_short_lived ? fresh_name(name, "thread") : "worker");
	emit_tasks(is_short_lived ? fresh_name(name, "task") : "request", 50);
	return NULL;
}

static void run_threads(void *is_short_lived)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		threads[i] = start_thread(work, is_short_lived);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void child(void)
{
	__itt_task_begin_fn(test_domain(), __itt_null, __itt_null, (void *)child);
	run_threads("yes");
	end();
}

static bool goes_on(void)
{
	return !poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, PAUSE_MS);
}

static void threads(void)
{
	tell("{}");
	while (goes_on())
		run_threads(NULL);
}

static void processes(void)
{
	emit_and_tell("request", 1);
	for (long step = 1; goes_on(); step++) {
		if (!must_fork()) {
			if (step % 2)
				execl("/proc/self/exe", "churn", "child", NULL);
			child();
			_exit(0);
		}
		run_threads(NULL);
		wait(NULL);
		if (step % STEPS_PER_SLOW_REQUEST)
			continue;
		begin("request");
		usleep(SLOW_REQUEST_MS * 1000);
		end();
	}
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "threads", threads },
						     { "processes", processes },
						     { "child", child } };

	return run_scenario(argv[1], scenarios, ARRAY_SIZE(scenarios));
}
