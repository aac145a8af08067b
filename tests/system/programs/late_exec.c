// SPDX-License-Identifier: BSD-3-Clause
/* The main thread ends. At the end of the input, the other thread runs the arguments. */
#include "support.h"

static pthread_t main_thread;

static void *run_later(void *arguments)
{
	char **argv = arguments, byte;

	pthread_join(main_thread, NULL);
	require(write(STDOUT_FILENO, "{}\n", 3) == 3);
	require(read(STDIN_FILENO, &byte, 1) == 0);
	execv(argv[0], argv);
	abort();
}

int main(int argc __attribute__((unused)), char **argv)
{
	main_thread = pthread_self();
	start_thread(run_later, argv + 1);
	pthread_exit(NULL);
}
