// SPDX-License-Identifier: BSD-3-Clause
/* Usage: page_names COPIES NAME...  A thread of each name runs a task, with numbered children. */
#include "support.h"

static long copies;

static void *work(void *name)
{
	__itt_thread_set_name(name);
	begin(name);
	compute_for_ms(2);
	for (long i = 0; i < copies; i++) {
		char *child;

		require(asprintf(&child, "%ld %s", i, (char *)name) > 0);
		emit_tasks(child, 1);
		free(child);
	}
	end();
	return NULL;
}

int main(int argc, char **argv)
{
	require(argc > 1);
	copies = strtol(argv[1], NULL, 10);
	for (int i = 2; i < argc; i++)
		require(!pthread_join(start_thread(work, argv[i]), NULL));
	return 0;
}
