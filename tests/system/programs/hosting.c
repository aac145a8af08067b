// SPDX-License-Identifier: BSD-3-Clause
/* What a process can be in the middle of when the collector is called. */
#include <dlfcn.h>

#include "support.h"

static const char *plugin_path;

static void *call_while_cancelled(void *unused)
{
	require(!pthread_cancel(pthread_self()));
	emit_tasks("work", 10);
	return "finished";
}

/* The thread loads the collector. Ended there, it would keep the dynamic linker's lock. */
static void cancelled(void)
{
	void *result;

	require(!pthread_join(start_thread(call_while_cancelled, NULL), &result));
	require(result != PTHREAD_CANCELED);
}

static void count_reading(__itt_clock_info *info, void *readings)
{
	++*(int *)readings;
}

static void unloaded_clock(void)
{
	void *plugin = dlopen(plugin_path, RTLD_NOW);
	int readings = 0;

	require(plugin && __itt_clock_domain_create(count_reading, &readings));
	__itt_clock_domain_reset();
	require(!dlclose(plugin) && !dlopen(plugin_path, RTLD_NOW | RTLD_NOLOAD));
	__itt_clock_domain_reset();
	require(readings == 3);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "cancelled", cancelled },
		{ "unloaded_clock", unloaded_clock },
	};

	plugin_path = argv[argc - 1];
	return run_scenario(argv[1], scenarios, ARRAY_SIZE(scenarios));
}
