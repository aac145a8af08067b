// SPDX-License-Identifier: BSD-3-Clause
/*
 * A server whose checkouts are quick, but for one. It needs the journal's lock while the database
 * thread holds that for a checkpoint, and a backup has taken the CPU from the database thread.
 */
#include <ittnotify.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define CHECKOUTS 200

static __itt_domain *domain;
static pthread_mutex_t journal = PTHREAD_MUTEX_INITIALIZER;
static sem_t checkpoint_is_due, checkpoint_has_begun, backup_is_due;

static void begin(const char *name)
{
	__itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
}

static void work(long microseconds)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (volatile int step = 0; step < 10000; step++)
			;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 <
		 microseconds);
}

static void *run_database(void *name)
{
	__itt_thread_set_name(name);
	setpriority(PRIO_PROCESS, gettid(), 19);
	sem_wait(&checkpoint_is_due);
	pthread_mutex_lock(&journal);
	begin("checkpoint");
	sem_post(&checkpoint_has_begun);
	work(4000);
	__itt_task_end(domain);
	pthread_mutex_unlock(&journal);
	return NULL;
}

static void *run_backup(void *name)
{
	__itt_thread_set_name(name);
	sem_wait(&backup_is_due);
	work(30000);
	return NULL;
}

static __attribute__((noinline)) void append_to_journal(void)
{
	begin("commit");
	pthread_mutex_lock(&journal);
	work(200);
	pthread_mutex_unlock(&journal);
	__itt_task_end(domain);
}

static void check_out(int starts_backup)
{
	begin("checkout");
	work(800);
	if (starts_backup)
		sem_post(&backup_is_due);
	append_to_journal();
	__itt_task_end(domain);
}

int main(void)
{
	pthread_t database, backup;
	cpu_set_t one_cpu;

	CPU_ZERO(&one_cpu);
	CPU_SET(sched_getcpu(), &one_cpu);
	sched_setaffinity(0, sizeof(one_cpu), &one_cpu);
	domain = __itt_domain_create("shop");
	sem_init(&checkpoint_is_due, 0, 0);
	sem_init(&checkpoint_has_begun, 0, 0);
	sem_init(&backup_is_due, 0, 0);
	if (pthread_create(&database, NULL, run_database, "db-1") ||
	    pthread_create(&backup, NULL, run_backup, "backup")) {
		fputs("shop: cannot start a thread\n", stderr);
		return 1;
	}
	/* A batch thread does not take the CPU from the thread that wakes it. */
	pthread_setschedparam(backup, SCHED_BATCH, &(struct sched_param){ 0 });
	for (int i = 0; i < CHECKOUTS; i++) {
		if (i == CHECKOUTS / 2) {
			sem_post(&checkpoint_is_due);
			sem_wait(&checkpoint_has_begun);
		}
		check_out(i == CHECKOUTS / 2);
		usleep(200);
	}
	pthread_join(database, NULL);
	pthread_join(backup, NULL);
	return 0;
}
