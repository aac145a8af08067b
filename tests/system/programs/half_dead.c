// SPDX-License-Identifier: BSD-3-Clause
/*
 * Has a child that names a task after a function and then stays in the middle of its exit: the
 * first process of a pid namespace waits there until all the others have been reaped.
 */
#include <ittnotify.h>
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void last_words(const __itt_domain *domain)
{
	__itt_task_begin_fn(domain, __itt_null, __itt_null, last_words);
	__itt_task_end(domain);
}

static void report_and_wait(long number)
{
	printf("%ld\n", number);
	fflush(stdout);
	getchar();
}

int main(void)
{
	__itt_domain *domain = __itt_domain_create("test");
	pid_t first;
	int go[2];
	char byte;

	report_and_wait(0);
	if (pipe(go) || unshare(CLONE_NEWPID))
		return 1;
	first = fork();
	if (!first) {
		if (read(go[0], &byte, 1) == 1)
			last_words(domain);
		_exit(0);
	}
	if (!fork())
		_exit(0);
	if (write(go[1], "", 1) != 1)
		return 1;
	report_and_wait(first);
	while (wait(NULL) > 0)
		continue;
	return 0;
}
