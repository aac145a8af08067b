// SPDX-License-Identifier: BSD-3-Clause
/* many_names COUNT LENGTH: makes that many names, and prints its peak memory in KiB. */
#include <ittnotify.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

int main(int argc, char **argv)
{
	__itt_domain *domain = __itt_domain_create("app");
	__itt_string_handle *last = NULL;
	struct rusage usage;
	char name[4096];

	__itt_thread_set_name("loaded");
	for (long i = strtol(argv[1], NULL, 10); i > 0; i--) {
		snprintf(name, sizeof(name), "%0*ld", (int)strtol(argv[2], NULL, 10), i);
		last = __itt_string_handle_create(name);
	}
	__itt_task_begin(domain, __itt_null, __itt_null, last);
	__itt_task_end(domain);
	getrusage(RUSAGE_SELF, &usage);
	printf("%ld\n", usage.ru_maxrss);
	return 0;
}
