// SPDX-License-Identifier: BSD-3-Clause
/* Emits 1,000 tasks, then ends in a way that gives the collector no chance to send them. */
#include <signal.h>
#include <sys/resource.h>

#include "support.h"

static void kill_self(void)
{
	raise(SIGKILL);
}

static void crash(void)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	raise(SIGSEGV);
}

static void exit_at_once(void)
{
	_exit(0);
}

static void exec_other(void)
{
	require(execl("/bin/true", "true", NULL) != -1);
}

static void exec_self(void)
{
	require(execl("/proc/self/exe", "endings", "_exit", "after exec", NULL) != -1);
}

static void emit_late(void)
{
	emit_tasks("late", 10);
}

static void emit_at_exit(void)
{
	atexit(emit_late);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "sigkill", kill_self }, { "sigsegv", crash },	      { "_exit", exit_at_once },
		{ "exec", exec_other },	  { "exec-self", exec_self }, { "atexit", emit_at_exit },
	};

	emit_tasks(argc > 2 ? argv[2] : "work", 1000);
	return run_scenario(argv[1], scenarios, ARRAY_SIZE(scenarios));
}
