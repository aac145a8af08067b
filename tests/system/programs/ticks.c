// SPDX-License-Identifier: BSD-3-Clause
/* Tasks that sleep for a millisecond, and around them one at times that the program gives. */
#include "support.h"

int main(void)
{
	long long start;

	emit_tasks("first", 1);
	start = clock_ns(CLOCK_MONOTONIC_RAW);
	__itt_task_begin_ex(test_domain(), NULL, start, __itt_null, __itt_null, handle("given"));
	for (int i = 0; i < 20; i++) {
		begin("tick");
		usleep(1000);
		end();
	}
	__itt_task_end_ex(test_domain(), NULL, __itt_get_timestamp());
	return 0;
}
