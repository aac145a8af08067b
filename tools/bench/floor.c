// SPDX-License-Identifier: BSD-3-Clause
/* Prints what two reads of the CPU's counter cost, in nanoseconds. No tracer can do with less. */
#include <stdio.h>

#include "wire/counter.h"

#define PAIRS 5000000

int main(void)
{
	u64 start = read_clock(CLOCK_THREAD_CPUTIME_ID);

	for (long i = 0; i < PAIRS; i++) {
		__asm__ volatile("" : : "r"(read_counter()));
		__asm__ volatile("" : : "r"(read_counter()));
	}
	printf("%f\n", (double)(read_clock(CLOCK_THREAD_CPUTIME_ID) - start) / PAIRS);
	return 0;
}
