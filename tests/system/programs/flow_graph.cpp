// SPDX-License-Identifier: BSD-3-Clause
// Sends 20 numbers through a oneTBB flow graph: numbers -> square -> sum. With an argument, it
// then emits 2,000 events that all differ.
#define TBB_USE_PROFILING_TOOLS 1

#include <string>

#include <tbb/flow_graph.h>

int main(int argc, char **)
{
	using namespace tbb::flow;
	constexpr int count = 20;
	int next = 0, total = 0;
	graph pipeline;
	input_node<int> numbers(pipeline, [&](tbb::flow_control &control) {
		if (next == count)
			control.stop();
		return ++next;
	});
	function_node<int, int> square(pipeline, unlimited, [](int number) {
		tbb::profiling::event::emit("squared");
		return number * number;
	});
	function_node<int> sum(pipeline, serial, [&](int number) {
		total += number;
		return continue_msg();
	});

	tbb::profiling::set_name(pipeline, "pipeline");
	tbb::profiling::set_name(numbers, "numbers");
	tbb::profiling::set_name(square, "square");
	tbb::profiling::set_name(sum, "sum");
	make_edge(numbers, square);
	make_edge(square, sum);
	numbers.activate();
	pipeline.wait_for_all();
	for (int i = 0; argc > 1 && i < 2000; i++)
		tbb::profiling::event::emit("message " + std::to_string(i));
	return total != count * (count + 1) * (2 * count + 1) / 6;
}
