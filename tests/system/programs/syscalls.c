// SPDX-License-Identifier: BSD-3-Clause
/* Makes system calls that are easy to tell from all others: close(MARK) and its like. */
#include <sys/wait.h>

#include "support.h"

#define MARK (-77)

static void *call(void *count)
{
	for (long i = 0; i < (long)count; i++)
		close(MARK);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	for (int i = 0; i < 20; i++) {
		begin("request");
		call((void *)(i == 9 ? 7L : 1L));
		if (i == 9)
			usleep(300000);
		end();
	}
	require(!pthread_create(&thread, NULL, call, (void *)100L));
	pthread_join(thread, NULL);
	if (!fork()) {
		call((void *)1000L);
		_exit(0);
	}
	wait(NULL);
	return 0;
}
