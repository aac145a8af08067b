// SPDX-License-Identifier: BSD-3-Clause
#include "record/folder/descendants.h"

#include <sys/prctl.h>
#include <sys/wait.h>

static bool have_children(void)
{
	siginfo_t info;

	return !waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT);
}

/* Zombies too: one may have left an orphan that was born after the list was taken. */
static void list_children(pid_vec *children)
{
	struct proc_status status;
	pid_t self = getpid();
	size_t count = 0;

	procfs__list_processes(children);
	vec_for_each(pid, children)
		if (procfs__read_status(*pid, &status) && status.parent == self)
			children->items[count++] = *pid;
	children->count = count;
}

void descendants__init(struct descendants *descendants, struct launch *launch)
{
	*descendants = (struct descendants){ .launch = launch };
	if (have_children())
		list_children(&descendants->strangers);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void descendants__deinit(struct descendants *descendants)
{
	vec_free(&descendants->strangers);
}

static void forget_stranger(pid_vec *strangers, pid_t pid)
{
	vec_for_each(stranger, strangers)
		if (*stranger == pid)
			*stranger = strangers->items[--strangers->count];
}

void descendants__reap(struct descendants *descendants)
{
	struct launch *launch = descendants->launch;
	siginfo_t info;

	while (!waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) && info.si_pid) {
		if (info.si_pid == launch->pid && !launch->has_ended)
			launch__end(launch, 0, 0); /* which keeps its status */
		else
			waitpid(info.si_pid, NULL, WNOHANG);
		forget_stranger(&descendants->strangers, info.si_pid);
	}
}

bool descendants__remain(struct descendants *descendants)
{
	pid_vec children = {};
	bool remain;

	descendants__reap(descendants);
	if (!descendants->strangers.count)
		return have_children();
	list_children(&children);
	remain = children.count > descendants->strangers.count;
	vec_free(&children);
	return remain;
}
