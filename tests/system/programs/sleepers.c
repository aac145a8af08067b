// SPDX-License-Identifier: BSD-3-Clause
/* With no markup: forks so many children that sleep, or with --spin uses a second of CPU time. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	if (!strcmp(argv[1], "--spin")) {
		while (clock() < CLOCKS_PER_SEC)
			;
		return 0;
	}
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
		pid_t child = fork();

		if (child <= 0)
			return child ? 1 : pause();
	}
	puts("ready");
	fflush(stdout);
	return pause();
}
