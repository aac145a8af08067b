// SPDX-License-Identifier: BSD-3-Clause
// C++20 coroutines on a queue that a second thread runs.
#include <coroutine>
#include <cstdlib>
#include <deque>
#include <itt_notify.hpp>
#include <thread>

ITT_DOMAIN("coroutines");

namespace
{
std::deque<std::coroutine_handle<>> queue;

struct Detached {
	struct promise_type {
		Detached get_return_object()
		{
			return {};
		}
		std::suspend_never initial_suspend()
		{
			return {};
		}
		std::suspend_never final_suspend() noexcept
		{
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
			std::abort();
		}
	};
};

struct Queued : std::suspend_always {
	itt_notify::AsyncTask &task;
	int result;

	void await_suspend(std::coroutine_handle<> coroutine)
	{
		task.Ready();
		queue.push_back(coroutine);
	}
	int await_resume()
	{
		if (!result)
			throw 0;
		return result;
	}
};

Detached child(itt_notify::Id parent)
{
	ITT_ASYNC_TASK(task, "child", parent);
	try {
		ITT_AWAIT(task, Queued{ {}, task, 0 });
	} catch (int) {
		ITT_ARG("caught", 1);
	}
}

Detached request()
{
	ITT_ASYNC_TASK(task, "request", 0);
	child(task.id());
	int result = ITT_AWAIT(task, Queued{ {}, task, 7 });
	ITT_ARG("result", result);
	ITT_SCOPE_TASK("reply");
}
} // namespace

int main() // NOLINT(bugprone-exception-escape): the coroutine catches what is thrown
{
	request();
	std::thread([] {
		{
			ITT_SCOPE_TASK("hog");
			std::this_thread::sleep_for(std::chrono::milliseconds(20));
		}
		for (std::coroutine_handle<> coroutine : queue)
			coroutine.resume();
	}).join();
}
