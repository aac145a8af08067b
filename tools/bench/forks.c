// SPDX-License-Identifier: BSD-3-Clause
/*
 * Makes names, and then forks children one after another, which each emit a task.
 *
 * Usage: forks NAMES CHILDREN
 */
#include <ittnotify.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	__itt_domain *domain = __itt_domain_create("bench");
	__itt_string_handle *last = NULL;

	if (argc != 3) {
		fputs("Usage: forks NAMES CHILDREN\n", stderr);
		return 2;
	}
	for (long i = atol(argv[1]); i > 0; i--) {
		char name[32];

		snprintf(name, sizeof(name), "task%ld", i);
		last = __itt_string_handle_create(name);
	}
	/* This loads the collector, so that the children inherit its table. */
	__itt_thread_set_name("parent");
	for (long i = atol(argv[2]); i > 0; i--) {
		if (!fork()) {
			__itt_task_begin(domain, __itt_null, __itt_null, last);
			__itt_task_end(domain);
			return 0;
		}
		if (wait(NULL) < 0)
			return 1;
	}
	return 0;
}
