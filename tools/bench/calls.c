// SPDX-License-Identifier: BSD-3-Clause
/*
 * Times each call alone, and prints the 50th, 99.9th and 99.99th percentile in nanoseconds. Each
 * includes one read of the counter.
 *
 * Usage: calls PAIRS
 */
#include <stdlib.h>

#include "markup.h"
#include "wire/counter.h"

static int compare(const void *left, const void *right)
{
	return (*(const u32 *)left > *(const u32 *)right) -
	       (*(const u32 *)left < *(const u32 *)right);
}

int main(int argc, char **argv)
{
	static const long one_in[] = { 2, 1000, 10000 };
	long calls = argc == 2 ? 2 * atol(argv[1]) : 0;
	u32 *ticks = calls > 0 ? malloc(calls * sizeof(*ticks)) : NULL;
	u64 start_ns = read_clock(CLOCK_MONOTONIC), start = read_counter();
	double ns_per_tick;

	if (!ticks) {
		fputs("Usage: calls PAIRS\n", stderr);
		return 2;
	}
	set_up();
	for (long i = 0; i < calls; i++) {
		u64 before = read_counter();

		if (i % 2)
			__itt_task_end(domain);
		else
			__itt_task_begin(domain, __itt_null, __itt_null, names[i / 2 % 8]);
		ticks[i] = read_counter() - before;
	}
	ns_per_tick =
		(double)(read_clock(CLOCK_MONOTONIC) - start_ns) / (double)(read_counter() - start);
	qsort(ticks, calls, sizeof(*ticks), compare);
	for (size_t i = 0; i < sizeof(one_in) / sizeof(*one_in); i++) {
		u32 percentile = ticks[calls - 1 - calls / one_in[i]];

		printf("%f ", percentile * ns_per_tick);
	}
	putchar('\n');
	free(ticks);
	return 0;
}
