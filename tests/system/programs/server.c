// SPDX-License-Identifier: BSD-3-Clause
/*
 * A long-lived process to attach to. It makes no ITT call until it is told to, by lines of
 * "VERB NAME COUNT", and answers each when the tasks are emitted.
 */
#include <stdbool.h>
#include <sys/wait.h>

#include "support.h"

static bool is(const char *verb, const char *expected)
{
	return !strcmp(verb, expected);
}

static void serve(const char *verb, const char *name, long count)
{
	if (is(verb, "fork")) {
		if (!must_fork()) {
			emit_and_tell(name, count);
			_exit(0);
		}
		wait(NULL);
		return;
	}
	if (is(verb, "compute")) {
		begin(name);
		compute_for_ms((int)count);
		end();
		count = 0;
	}
	if (is(verb, "name"))
		__itt_thread_set_name(name);
	if (is(verb, "begin"))
		begin(name);
	if (is(verb, "end"))
		end();
	if (is(verb, "spin")) {
		/* Answers first: waking the test could switch this thread out, and drain it. */
		tell("{}");
		emit_tasks(name, count);
		require(!pthread_setname_np(pthread_self(), "spinning"));
		for (;;)
			;
	}
	emit_and_tell(name, count);
}

int main(void)
{
	char verb[16], name[64], count[24];

	tell("{}");
	while (scanf("%15s %63s %23s", verb, name, count) == 3)
		serve(verb, name, strtol(count, NULL, 10));
	return 0;
}
