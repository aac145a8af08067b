// SPDX-License-Identifier: BSD-3-Clause
/*
 * Threads that emit flat out. The tasks of an irregular crowd hardly compress: each has one of a
 * thousand names and a random argument.
 *
 * Usage: crowd regular|irregular THREADS TASKS_EACH
 */
#include <stdint.h>

#include "support.h"

#define NAMES 1000

static __itt_string_handle *names[NAMES];
static pthread_barrier_t all_started;
static long tasks;

static void *regular(void *unused)
{
	pthread_barrier_wait(&all_started);
	emit_tasks("work", tasks);
	return NULL;
}

static void *irregular(void *unused)
{
	__itt_domain *domain = test_domain();
	__itt_string_handle *key = handle("value");
	uint64_t state = gettid();

	pthread_barrier_wait(&all_started);
	for (long i = 0; i < tasks; i++) {
		uint32_t value;

		state = state * 6364136223846793005 + 1442695040888963407;
		value = state >> 32;
		__itt_task_begin(domain, __itt_null, __itt_null, names[(state >> 20) % NAMES]);
		__itt_metadata_add(domain, __itt_null, key, __itt_metadata_u32, 1, &value);
		__itt_task_end(domain);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t *threads;
	char name[16];
	long count;

	require(argc == 4);
	count = strtol(argv[2], NULL, 10);
	tasks = strtol(argv[3], NULL, 10);
	threads = calloc(count, sizeof(*threads));
	require(threads && !pthread_barrier_init(&all_started, NULL, count));
	for (int i = 0; i < NAMES; i++) {
		snprintf(name, sizeof(name), "task%d", i);
		names[i] = handle(name);
	}
	for (long i = 0; i < count; i++)
		threads[i] = start_thread(strcmp(argv[1], "regular") ? irregular : regular, NULL);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	return 0;
}
