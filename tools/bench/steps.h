/* SPDX-License-Identifier: BSD-3-Clause */
/* The main loop of the programs that stay up while tracers come and go. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "wire/counter.h"

/*
 * Takes as many steps as each line of the input says, and answers with the wall time of the
 * average one in nanoseconds.
 */
static inline int time_steps(void (*take_step)(long step))
{
	char line[32];

	while (fgets(line, sizeof(line), stdin)) {
		long steps = atol(line);
		u64 start = read_clock(CLOCK_MONOTONIC);

		for (long step = 0; step < steps; step++)
			take_step(step);
		printf("%f\n", (double)(read_clock(CLOCK_MONOTONIC) - start) / (double)steps);
		fflush(stdout);
	}
	return 0;
}
