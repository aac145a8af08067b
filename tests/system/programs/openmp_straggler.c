// SPDX-License-Identifier: BSD-3-Clause
/* Parallel regions with no markup. In one, the worker has more work or loses its CPU. */
#include <omp.h>
#include <semaphore.h>

#include "requests.h"

static sem_t hog_may_start;
static int loses_cpu;

static void *run_hog(void *unused)
{
	take_name("backup");
	become_hog();
	sem_wait(&hog_may_start);
	compute_for_ms(DELAY_MS);
	return NULL;
}

static void solve(int is_slow)
{
#pragma omp parallel num_threads(2)
	{
		int is_late = is_slow && omp_get_thread_num() == 1;

		if (is_late && loses_cpu)
			sem_post(&hog_may_start);
		compute_for_ms(is_late && !loses_cpu ? 2 + DELAY_MS : 2);
	}
}

int main(int argc, char **argv)
{
	loses_cpu = argc > 1 && !strcmp(argv[1], "loses-cpu");
	sem_init(&hog_may_start, 0, 0);
	take_precedence();
#pragma omp parallel num_threads(2)
	{
		take_turns(1);
		if (omp_get_thread_num() == 1)
			take_name("worker");
		if (omp_get_thread_num() == 1 && loses_cpu)
			pthread_detach(start_thread(run_hog, NULL));
	}
	serve(solve, NULL);
	return 0;
}
