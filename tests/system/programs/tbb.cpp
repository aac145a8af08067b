// SPDX-License-Identifier: BSD-3-Clause
// Runs 50 parallel loops with oneTBB, and knows nothing of ITT.
#include <atomic>

#include <tbb/parallel_for.h>

int main()
{
	constexpr int loops = 50, steps = 1000;
	std::atomic<int> visits{ 0 };

	for (int i = 0; i < loops; i++)
		tbb::parallel_for(0, steps, [&](int) { visits++; });
	return visits != loops * steps;
}
