// SPDX-License-Identifier: BSD-3-Clause
/*
 * Emits tasks with 1,000 names, at random depths, each with an argument, and prints what one cost
 * in nanoseconds. The choices are made beforehand, so that they are not timed.
 *
 * Usage: irregular COUNT
 */
#include <ittnotify.h>
#include <stdio.h>
#include <stdlib.h>

#include "wire/counter.h"

#define NAMES 1000
#define MAX_DEPTH 16

struct step {
	u16 name;
	u16 ends; /* after the begin */
	u32 argument;
};

static void plan(struct step *steps, long count)
{
	int depth = 0;

	srandom(1);
	for (long i = 0; i < count; i++) {
		int ends = ++depth == MAX_DEPTH;

		while (ends < depth && (i == count - 1 || random() % 2))
			ends++;
		steps[i] = (struct step){ random() % NAMES, ends, random() % 65536 };
		depth -= ends;
	}
}

int main(int argc, char **argv)
{
	long count = argc == 2 ? atol(argv[1]) : 0;
	struct step *steps = count > 0 ? calloc(count, sizeof(*steps)) : NULL;
	__itt_domain *domain = __itt_domain_create("bench");
	__itt_string_handle *names[NAMES], *key = __itt_string_handle_create("size");
	char name[16];
	u64 start;

	if (!steps) {
		fputs("Usage: irregular COUNT\n", stderr);
		return 2;
	}
	for (int i = 0; i < NAMES; i++) {
		snprintf(name, sizeof(name), "task%d", i);
		names[i] = __itt_string_handle_create(name);
	}
	plan(steps, count);
	start = read_clock(CLOCK_THREAD_CPUTIME_ID);
	for (struct step *step = steps; step < steps + count; step++) {
		__itt_task_begin(domain, __itt_null, __itt_null, names[step->name]);
		__itt_metadata_add(domain, __itt_null, key, __itt_metadata_u32, 1, &step->argument);
		for (int i = 0; i < step->ends; i++)
			__itt_task_end(domain);
	}
	printf("%f\n", (double)(read_clock(CLOCK_THREAD_CPUTIME_ID) - start) / (double)count);
	free(steps);
	return 0;
}
