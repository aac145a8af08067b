// SPDX-License-Identifier: BSD-3-Clause
/*
 * Makes many names, and forks so many children. Each emits a task for every 100th name, and one
 * with a name of its own, which has the same id in all of them.
 */
#include <sys/wait.h>

#include "support.h"

#define NAMES 5000

static const char *numbered(const char *word, int number)
{
	static char name[32];

	snprintf(name, sizeof(name), "%s %d", word, number);
	return name;
}

int main(int argc, char **argv)
{
	for (int i = 0; i < NAMES; i++)
		handle(numbered("shared", i));
	__itt_thread_set_name("parent");
	for (int child = 0; argc > 1 && child < atoi(argv[1]); child++) {
		if (fork()) {
			require(wait(NULL) > 0);
			continue;
		}
		for (int i = 0; i < NAMES; i += 100) {
			begin(numbered("shared", i));
			end();
		}
		begin(numbered("own", child));
		end();
		break;
	}
	return 0;
}
