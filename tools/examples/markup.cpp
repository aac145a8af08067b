// SPDX-License-Identifier: BSD-3-Clause
// Nested tasks, arguments, a counter, markers and a virtual track, as in markup.py and Markup.java.
#include <itt_notify.hpp>
#include <string>

ITT_DOMAIN("server");

static void parse()
{
	ITT_SCOPE_TASK("parse");
	ITT_ARG("bytes", 512);
	ITT_MARKER("header read", scope_task);
}

static void render()
{
	ITT_SCOPE_TASK("render");
	ITT_ARG("scale", 1.5);

	ITT_SCOPE_TRACK("GPU", "queue 0");
	ITT_SCOPE_TASK("draw");
}

static void handle(const std::string &path)
{
	ITT_SCOPE_TASK("request");
	parse();
	render();
	ITT_ARG("path", path);
}

int main()
{
	ITT_MARKER("deployed", scope_global);
	ITT_MARKER("listening", scope_process);
	ITT_COUNTER("pending", 1);
	handle("/index.html");
	ITT_COUNTER("pending", 0);
	ITT_MARKER("idle", scope_thread);
}
