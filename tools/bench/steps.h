/* SPDX-License-Identifier: BSD-3-Clause */
/* The main loop of the real programs. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "wire/counter.h"

/* Takes argv[1] steps, and prints the wall time of the average one in nanoseconds. */
static inline int time_steps(int argc, char **argv, void (*take_step)(long step))
{
	long steps = argc == 2 ? atol(argv[1]) : 0;
	u64 start;

	if (steps < 2) {
		fprintf(stderr, "Usage: %s STEPS\n", argv[0]);
		return 2;
	}
	take_step(0); /* starts the threads */
	start = read_clock(CLOCK_MONOTONIC);
	for (long step = 1; step < steps; step++)
		take_step(step);
	printf("%f\n", (double)(read_clock(CLOCK_MONOTONIC) - start) / (double)(steps - 1));
	return 0;
}
