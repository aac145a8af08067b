// SPDX-License-Identifier: BSD-3-Clause
/*
 * Emits begin/end pairs flat out, nested two deep with eight names, and prints what a pair cost in
 * the CPU time of its thread, in nanoseconds.
 *
 * Usage: pairs COUNT THREADS
 */
#include <pthread.h>
#include <stdlib.h>

#include "markup.h"
#include "wire/counter.h"

static long pairs_per_thread;
static pthread_barrier_t starting_line;
static u64 total_ns;

static void *emit_pairs(void *unused)
{
	u64 start;

	pthread_barrier_wait(&starting_line);
	start = read_clock(CLOCK_THREAD_CPUTIME_ID);
	for (long left = pairs_per_thread; left > 0; left -= 8) {
		NESTED_PAIR(0, 1);
		NESTED_PAIR(2, 3);
		NESTED_PAIR(4, 5);
		NESTED_PAIR(6, 7);
	}
	__atomic_fetch_add(&total_ns, read_clock(CLOCK_THREAD_CPUTIME_ID) - start,
			   __ATOMIC_RELAXED);
	return unused;
}

int main(int argc, char **argv)
{
	long pairs = argc == 3 ? atol(argv[1]) : 0, count = argc == 3 ? atol(argv[2]) : 0;
	pthread_t threads[1024];

	if (pairs < 1 || count < 1 || count > 1024 || pairs % (8 * count)) {
		fputs("Usage: pairs COUNT THREADS, where COUNT is a multiple of 8 x THREADS\n",
		      stderr);
		return 2;
	}
	set_up();
	pairs_per_thread = pairs / count;
	pthread_barrier_init(&starting_line, NULL, count);
	for (long i = 1; i < count; i++)
		if (pthread_create(&threads[i], NULL, emit_pairs, NULL))
			return 1;
	emit_pairs(NULL);
	for (long i = 1; i < count; i++)
		pthread_join(threads[i], NULL);
	printf("%f\n", (double)total_ns / (double)pairs);
	return 0;
}
