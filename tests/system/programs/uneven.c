// SPDX-License-Identifier: BSD-3-Clause
/* Parallel regions of two threads, with equal and unequal shares. It knows nothing of ITT. */
#include <omp.h>
#include <time.h>

#define ROUNDS 10

static void compute_for_ms(int ms)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	while ((now.tv_sec - start.tv_sec) * 1e3 + (now.tv_nsec - start.tv_nsec) / 1e6 < ms);
}

/* GCC ends each of these with a jump into the runtime, which leaves no frame of theirs. */
__attribute__((noinline)) void even(void)
{
#pragma omp parallel num_threads(2)
	compute_for_ms(4);
}

__attribute__((noinline)) void uneven(void)
{
#pragma omp parallel num_threads(2)
	compute_for_ms(omp_get_thread_num() ? 6 : 2);
}

/* Each thread has as much work as the other, but not at the same time. */
__attribute__((noinline)) void in_turns(const int *ms)
{
#pragma omp parallel num_threads(2)
	{
		compute_for_ms(ms[omp_get_thread_num()]);
#pragma omp barrier
		compute_for_ms(ms[!omp_get_thread_num()]);
	}
}

int main(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		even();
		uneven();
		in_turns((int[]){ 2, 4 });
	}
}
