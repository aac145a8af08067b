// SPDX-License-Identifier: BSD-3-Clause
/*
 * Emits begin/end pairs flat out, nested two deep with eight names, and prints as JSON what a pair
 * cost in thread CPU time beside the floor: two reads of the CPU's counter.
 *
 * Usage: pairs [COUNT]
 */
#include <ittnotify.h>
#include <stdio.h>
#include <stdlib.h>

#include "wire/counter.h"

#define NAMES 8

static double time_floor(long pairs)
{
	u64 start = read_clock(CLOCK_THREAD_CPUTIME_ID);

	for (long i = 0; i < pairs; i++) {
		__asm__ volatile("" : : "r"(read_counter()));
		__asm__ volatile("" : : "r"(read_counter()));
	}
	return (double)(read_clock(CLOCK_THREAD_CPUTIME_ID) - start) / (double)pairs;
}

static double time_pairs(long pairs)
{
	__itt_domain *domain = __itt_domain_create("bench");
	__itt_string_handle *names[NAMES];
	char name[16];
	u64 start;

	for (int i = 0; i < NAMES; i++) {
		snprintf(name, sizeof(name), "task%d", i);
		names[i] = __itt_string_handle_create(name);
	}
	start = read_clock(CLOCK_THREAD_CPUTIME_ID);
	for (long i = 0; i < pairs; i += 2) {
		__itt_task_begin(domain, __itt_null, __itt_null, names[i % NAMES]);
		__itt_task_begin(domain, __itt_null, __itt_null, names[(i + 1) % NAMES]);
		__itt_task_end(domain);
		__itt_task_end(domain);
	}
	return (double)(read_clock(CLOCK_THREAD_CPUTIME_ID) - start) / (double)pairs;
}

int main(int argc, char **argv)
{
	long pairs = argc > 1 ? strtol(argv[1], NULL, 10) : 5000000;
	double floor_ns = time_floor(pairs);

	printf("{\"pairs\": %ld, \"floor_ns\": %.2f, \"pair_ns\": %.2f}\n", pairs, floor_ns,
	       time_pairs(pairs));
	return 0;
}
