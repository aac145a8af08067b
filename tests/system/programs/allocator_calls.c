// SPDX-License-Identifier: BSD-3-Clause
/* Calls each allocation function with a size of its own, and frees all blocks but one. No ITT. */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

static void *volatile block;
static volatile size_t too_much = SIZE_MAX / 2;

static void *churn(void *unused)
{
	for (int i = 0; i < 1000; i++) {
		void *volatile own = malloc(20000);

		free(own);
	}
	return unused;
}

int main(void)
{
	pthread_t threads[4];
	void *aligned;

	free(block = malloc(10001));
	free(block = calloc(2, 5001));
	block = malloc(10003);
	block = realloc(block, 10004);
	free(block = reallocarray(block, 5, 2001));
	free(block = memalign(64, 10006));
	free(block = valloc(10007));
	free(block = pvalloc(10008));
	free(block = aligned_alloc(16, 10016));
	if (posix_memalign(&aligned, 64, 10017))
		return 1;
	free(block = aligned);
	if ((block = malloc(too_much)) || errno != ENOMEM || (block = calloc(too_much, 4)))
		return 2;
	block = malloc(10018);
	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, churn, NULL);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
