// SPDX-License-Identifier: BSD-3-Clause
/*
 * Renames itself without pause, while a real-time thread on the same CPU keeps waking to do the
 * same. Where the kernel can preempt the recorder's hook, the second finds it taken.
 */
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/prctl.h>

#include "support.h"

#define INTERRUPTIONS 300

static atomic_bool is_done;

static void *interrupt(void *unused)
{
	require(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }));
	for (int i = 0; i < INTERRUPTIONS; i++) {
		usleep(20);
		prctl(PR_SET_NAME, "interrupting");
	}
	is_done = true;
	return NULL;
}

int main(void)
{
	long renames = INTERRUPTIONS;
	pthread_t thread;

	keep_to_this_cpu();
	thread = start_thread(interrupt, NULL);
	for (; !is_done; renames++)
		prctl(PR_SET_NAME, "busy");
	pthread_join(thread, NULL);
	tell("{\"renames\": %ld}", renames);
	return 0;
}
