// SPDX-License-Identifier: BSD-3-Clause
/*
 * Three workers on one CPU handle requests in steps that are slow for different reasons:
 * "fetch" sleeps, "compute" competes for the CPU, and "commit" queues for a lock.
 */
#include <ittnotify.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define WORKERS 3
#define REQUESTS_PER_WORKER 20

static __itt_domain *domain;
static pthread_mutex_t journal = PTHREAD_MUTEX_INITIALIZER;

static long cpu_time_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void fetch(void)
{
	usleep(4000);
}

static void compute(void)
{
	long until = cpu_time_us() + 8000;

	while (cpu_time_us() < until)
		;
}

static void commit(void)
{
	pthread_mutex_lock(&journal);
	usleep(2000);
	pthread_mutex_unlock(&journal);
}

static void run_task(const char *name, void (*step)(void))
{
	__itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
	step();
	__itt_task_end(domain);
}

static void handle_request(void)
{
	run_task("fetch", fetch);
	run_task("compute", compute);
	run_task("commit", commit);
}

static void *work(void *name)
{
	__itt_thread_set_name(name);
	for (int i = 0; i < REQUESTS_PER_WORKER; i++)
		run_task("request", handle_request);
	return NULL;
}

int main(void)
{
	pthread_t workers[WORKERS];
	char names[WORKERS][16];
	cpu_set_t one_cpu;

	CPU_ZERO(&one_cpu);
	CPU_SET(sched_getcpu(), &one_cpu);
	if (sched_setaffinity(0, sizeof(one_cpu), &one_cpu))
		perror("pipeline: cannot keep to one CPU");

	domain = __itt_domain_create("pipeline");
	for (int i = 0; i < WORKERS; i++) {
		snprintf(names[i], sizeof(names[i]), "worker-%d", i + 1);
		if (pthread_create(&workers[i], NULL, work, names[i])) {
			fputs("pipeline: cannot start a thread\n", stderr);
			return 1;
		}
	}
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	return 0;
}
