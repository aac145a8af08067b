// SPDX-License-Identifier: BSD-3-Clause
/* Makes each argument the name of a task, a marker and a counter. Each task spins, then sleeps. */
#include <time.h>

#include "support.h"

static __attribute__((noinline)) void spin_for_export(void)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (volatile int i = 0; i < 100000; i++)
			;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000 * NS_PER_MS + now.tv_nsec - start.tv_nsec <
		 10 * NS_PER_MS);
}

int main(int argc, char **argv)
{
	__itt_thread_set_name("#a-1 [002] pid=3\n</script>");
	begin("outer");
	for (int i = 1; i < argc; i++) {
		unsigned long long value = i;

		begin(argv[i]);
		__itt_metadata_str_add(test_domain(), __itt_null, handle("text"), argv[i], 0);
		__itt_marker(test_domain(), __itt_null, handle(argv[i]), __itt_scope_track);
		__itt_counter_set_value(__itt_counter_create(argv[i], "test"), &value);
		spin_for_export();
		nanosleep(&(struct timespec){ .tv_nsec = 2 * NS_PER_MS }, NULL);
		end();
	}
	end();
	return 0;
}
