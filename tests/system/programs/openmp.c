// SPDX-License-Identifier: BSD-3-Clause
/* Runs 200 parallel regions, and knows nothing of ITT. */
#define REGIONS 200
#define THREADS 2

int main(void)
{
	int visits = 0;

	for (int i = 0; i < REGIONS; i++) {
#pragma omp parallel num_threads(THREADS) reduction(+ : visits)
		visits++;
	}
	return visits != REGIONS * THREADS;
}
