// SPDX-License-Identifier: BSD-3-Clause
/* Parallel loops of two parts. In one, the part that the worker takes is longer. */
#include <atomic>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "requests.h"

static void solve(int is_slow)
{
	std::atomic<int> started(0);

	tbb::parallel_for(0, 2, [&](int) {
		bool is_late = is_slow && gettid() != getpid();

		for (started++; started < 2;)
			sched_yield();
		if (is_late)
			take_name("worker");
		compute_for_ms(is_late ? 2 + DELAY_MS : 2);
	});
}

int main()
{
	take_precedence();
	/* The kernel then keeps the two threads on a CPU each. */
	take_turns(1);
	serve(solve, nullptr);
	return 0;
}
