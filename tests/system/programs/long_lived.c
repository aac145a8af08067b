// SPDX-License-Identifier: BSD-3-Clause
/*
 * A server that keeps a task, a call and a task on a virtual track open from the order "open" to
 * the order "close". In between, "work" makes steps that every kind of probe sees.
 */
#include "support.h"

#define PROBED __attribute__((noipa))

static char verb[16];
static long count;

static int next_order(void)
{
	char number[24];

	tell("{}");
	if (scanf("%15s %*s %23s", verb, number) != 2)
		return 0;
	count = strtol(number, NULL, 10);
	return 1;
}

static PROBED int step(void)
{
	emit_tasks("job", 1);
	getppid();
	return usleep(200) + 1;
}

static PROBED int hold(void)
{
	int steps = 0;

	while (next_order() && strcmp(verb, "close") != 0) {
		if (!strcmp(verb, "compute"))
			compute_for_ms((int)count);
		else
			while (count--)
				steps += step();
	}
	return steps;
}

int main(void)
{
	__itt_track_group *device =
		__itt_track_group_create(handle("device"), __itt_track_group_type_normal);
	__itt_track *queue = __itt_track_create(device, handle("queue"), __itt_track_type_normal);

	__itt_thread_set_name("keeper");
	while (next_order()) {
		begin("outer");
		__itt_set_track(queue);
		begin("queued");
		hold();
		end();
		__itt_set_track(NULL);
		end();
	}
	return 0;
}
