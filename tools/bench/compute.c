// SPDX-License-Identifier: BSD-3-Clause
/* Keeps every CPU busy with arithmetic, so that whatever a recorder takes is taken from it. */
#include <omp.h>

#include "steps.h"

#define PIECES 256
#define PIECE 4000

static void shuffle_bits(long step)
{
#pragma omp parallel for schedule(dynamic) num_threads(omp_get_num_procs())
	for (int piece = 0; piece < PIECES; piece++) {
		u64 bits = step + piece;

		for (int i = 0; i < PIECE; i++)
			bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
		__asm__ volatile("" : : "r"(bits));
	}
}

int main(void)
{
	return time_steps(shuffle_bits);
}
