// SPDX-License-Identifier: BSD-3-Clause
// Parallel loops of two parts, of which the worker's is the given number of times as long.
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "support.h"

int main(int argc, char **argv)
{
	tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 2);
	int times = argc > 1 ? static_cast<int>(strtol(argv[1], nullptr, 10)) : 1;
	pthread_barrier_t both_began;

	pthread_barrier_init(&both_began, nullptr, 2);
	tbb::task_arena(2).execute([&] {
		for (int i = 0; i < 4; i++)
			tbb::parallel_for(0, 2, [&](int) {
				pthread_barrier_wait(&both_began);
				compute_for_ms(gettid() == getpid() ? 20 : 20 * times);
			});
	});
}
