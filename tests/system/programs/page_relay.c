// SPDX-License-Identifier: BSD-3-Clause
/* One overlapped task, which the main thread works on and then hands to another. */
#include "support.h"

static __itt_id job;

static void take_step(const char *name)
{
	__itt_task_begin(test_domain(), __itt_null, job, handle(name));
	compute_for_ms(5);
	end();
}

static void *finish(void *unused)
{
	__itt_thread_set_name("worker");
	take_step("second");
	__itt_task_end_overlapped(test_domain(), job);
	return unused;
}

int main(void)
{
	job = __itt_id_make(&job, 1);
	__itt_task_begin_overlapped(test_domain(), job, __itt_null, handle("job"));
	take_step("first");
	require(!pthread_join(start_thread(finish, NULL), NULL));
	return 0;
}
