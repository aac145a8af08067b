// SPDX-License-Identifier: BSD-3-Clause
/* Diffuses heat over a plate with OpenMP, one parallel region a step. */
#include "steps.h"

#define SIDE 512

static float plates[2][SIDE][SIDE];

static void diffuse(long step)
{
	float(*old)[SIDE] = plates[step % 2], (*new)[SIDE] = plates[!(step % 2)];

#pragma omp parallel for
	for (int y = 1; y < SIDE - 1; y++)
		for (int x = 1; x < SIDE - 1; x++)
			new[y][x] =
				(old[y - 1][x] + old[y + 1][x] + old[y][x - 1] + old[y][x + 1]) / 4;
}

int main(void)
{
	for (int i = 0; i < 2 * SIDE * SIDE; i++)
		plates[i % 2][i / 2 / SIDE][i / 2 % SIDE] = (float)(1 + i % 7);
	return time_steps(diffuse);
}
