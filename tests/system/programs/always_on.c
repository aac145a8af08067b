// SPDX-License-Identifier: BSD-3-Clause
/* A server for the flight recorder. It takes one order a line, and answers each when it is done. */
#include <semaphore.h>

#include "support.h"

static sem_t asked, answered, hanging;

static void *run_backend(void *unused)
{
	__itt_thread_set_name("backend");
	begin("backend loop");
	for (;;) {
		sem_wait(&asked);
		begin("compact");
		usleep(400 * 1000);
		sem_post(&answered);
		end();
	}
	return NULL;
}

static void *hang(void *unused)
{
	__itt_thread_set_name("stuck");
	begin("request");
	sem_post(&hanging);
	for (;;)
		pause();
	return NULL;
}

/* In bursts, so that they take many rounds on any machine. */
static void serve(long count)
{
	__itt_string_handle *request = handle("request");
	__itt_domain *domain = test_domain();

	for (long i = 0; i < count; i++) {
		__itt_task_begin(domain, __itt_null, __itt_null, request);
		__itt_task_end(domain);
		if (i % 1000 == 999)
			usleep(1500);
	}
}

static void serve_slowly(void)
{
	begin("request");
	sem_post(&asked);
	sem_wait(&answered);
	end();
}

int main(void)
{
	char verb[16], name[16];
	pthread_t thread;
	long count;

	sem_init(&asked, 0, 0);
	sem_init(&answered, 0, 0);
	sem_init(&hanging, 0, 0);
	handle("request");
	tell("{}");
	while (scanf("%15s %15s %ld", verb, name, &count) == 3) {
		if (!strcmp(verb, "serve")) {
			serve(count);
		} else if (!strcmp(verb, "backend")) {
			require(!pthread_create(&thread, NULL, run_backend, NULL));
		} else if (!strcmp(verb, "slow")) {
			serve_slowly();
		} else if (!strcmp(verb, "hang")) {
			require(!pthread_create(&thread, NULL, hang, NULL));
			sem_wait(&hanging);
		} else if (!strcmp(verb, "begin")) {
			begin(name);
		} else if (!strcmp(verb, "end")) {
			end();
		} else {
			begin(name);
			usleep(count * 1000);
			end();
		}
		tell("{}");
	}
	return 0;
}
