// SPDX-License-Identifier: BSD-3-Clause
// Uses itt_notify.hpp in the way that the argument names. It keeps to C++11.
#include <climits>
#include <itt_notify.hpp>
#include <thread>
#include <ucontext.h>
#include <vector>

static void before_the_domain(int n)
{
	ITT_ARG("n", n);
}

ITT_DOMAIN("cpp");

static void callee()
{
	ITT_ARG("from callee", 1);
}

static void nesting()
{
	ITT_ARG("orphan", 0.5);
	ITT_SCOPE_TASK("outer");
	ITT_ARG("first", 1);
	try {
		ITT_SCOPE_REGION("region");
		ITT_ARG("second", 2.5);
		ITT_SCOPE_TASK("inner");
		callee();
		throw 0;
	} catch (int) {
		ITT_ARG("after throw", 3);
	}
	ITT_SCOPE_TRACK("group", "first");
	ITT_ARG("from track", 4);
	{
		ITT_SCOPE_TRACK(nullptr, "second");
		ITT_SCOPE_TASK("on second");
	}
	ITT_SCOPE_TASK("on first");
}

static void job(int n)
{
	__itt_task_begin(__itt_domain_create("cpp"), __itt_null, __itt_null,
			 __itt_string_handle_create("job"));
	if (n < 3)
		ITT_ARG("n", n);
	else
		before_the_domain(n);
	__itt_task_end(__itt_domain_create("cpp"));
}

static void mixed()
{
	job(1);
	{
		ITT_SCOPE_TASK("outer");
		job(2);
	}
	job(3);
}

static void ids()
{
	int request = 0;

	ITT_SCOPE_TASK_ID("request", &request, 0);
	std::thread([&] {
		ITT_SCOPE_TASK_ID("step", 7, &request);
		ITT_ARG("n", 1);
	}).join();
}

static void values()
{
	enum class Colour {
		red = 7
	};
	char buffer[] = "buffer";

	ITT_FUNCTION_TASK();
	ITT_ARG("least", LLONG_MIN);
	ITT_ARG("most", ULLONG_MAX);
	ITT_ARG("float", 0.25f);
	ITT_ARG("bool", true);
	ITT_ARG("enum", Colour::red);
	ITT_ARG("buffer", buffer);
	ITT_ARG("string", std::string("caf\xc3\xa9"));
	ITT_ARG("empty", std::string());
	ITT_ARG("null", static_cast<const char *>(nullptr));
	ITT_ARG("pointer", reinterpret_cast<int *>(4096));
}

static void names()
{
	for (int i = 0; i < 2; i++) {
		ITT_SCOPE_TASK("task " + std::to_string(i));
		ITT_SCOPE_TASK(i ? "yes" : "nay");
		ITT_COUNTER("counter " + std::to_string(i), i + 0.5);
	}
}

#ifndef INTEL_NO_ITTNOTIFY_API
static void objects()
{
	itt_notify::Task<false> task(__itt_domain_name, __itt_string_handle_create("task"));
	itt_notify::Task<> region(__itt_domain_name, __itt_string_handle_create("region"));
	ITT_SCOPE_TASK("scope");

	task.AddArg(__itt_string_handle_create("of task"), 1);
	region.AddArg(__itt_string_handle_create("of region"), "text");
}
#else
static void objects()
{
}
#endif

static void threads()
{
	std::vector<std::thread> all(4);

	for (std::thread &thread : all)
		thread = std::thread([] {
			for (int i = 0; i < 1000; i++) {
				ITT_SCOPE_TASK("work");
				ITT_ARG("i", i);
			}
		});
	for (std::thread &thread : all)
		thread.join();
}

static ucontext_t fiber, scheduler;

static void run_fiber()
{
	ITT_SCOPE_REGION("fiber");
	swapcontext(&fiber, &scheduler);
}

// A scope begins here and ends on another thread, and its memory is then used again.
static void migration()
{
	std::vector<char> stack(1 << 18);

	getcontext(&fiber);
	fiber.uc_stack.ss_sp = stack.data();
	fiber.uc_stack.ss_size = stack.size();
	fiber.uc_link = &scheduler;
	makecontext(&fiber, run_fiber, 0);
	swapcontext(&scheduler, &fiber);
	std::thread([] { swapcontext(&scheduler, &fiber); }).join();
	stack.assign(stack.size(), 'x');
	ITT_ARG("late", 1);
}

int main(int, char **argv)
{
	const std::pair<std::string, void (*)()> modes[] = {
		{ "nesting", nesting }, { "values", values },	{ "names", names },
		{ "objects", objects }, { "threads", threads }, { "migration", migration },
		{ "mixed", mixed },	{ "ids", ids },
	};

	for (const auto &mode : modes)
		if (mode.first == argv[1])
			mode.second();
}
