// SPDX-License-Identifier: BSD-3-Clause
// Exits as soon as a TBB worker has run a graph's one node. With an argument, joins workers first.
#define TBB_USE_PROFILING_TOOLS 1

#include <atomic>
#include <sched.h>

#include <tbb/flow_graph.h>
#include <tbb/global_control.h>

static void run_graph()
{
	using namespace tbb::flow;
	std::atomic<bool> has_run{ false };
	graph single;
	function_node<int> node(single, unlimited, [&](int) {
		has_run = true;
		return continue_msg();
	});

	node.try_put(0);
	while (!has_run)
		sched_yield();
	single.wait_for_all();
}

int main(int argc, char **)
{
	tbb::task_scheduler_handle scheduler{ tbb::attach{} };

	run_graph();
	if (argc > 1)
		tbb::finalize(scheduler);
	return 0;
}
