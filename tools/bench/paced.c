// SPDX-License-Identifier: BSD-3-Clause
/* Stands in for a server: each step sleeps until a request is due, which has two tasks within. */
#include "markup.h"
#include "steps.h"

#define RATE 3600
#define SECOND 1000000000

static __itt_string_handle *request;

static void serve(long step)
{
	static u64 start;
	struct timespec until;
	u64 due;

	if (!step)
		start = read_clock(CLOCK_MONOTONIC);
	due = start + (step + 1) * SECOND / RATE;
	until = (struct timespec){ (time_t)(due / SECOND), (long)(due % SECOND) };
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
	__itt_task_begin(domain, __itt_null, __itt_null, request);
	NESTED_PAIR(0, 1);
	__itt_task_end(domain);
}

int main(void)
{
	set_up();
	request = __itt_string_handle_create("request");
	return time_steps(serve);
}
