/* SPDX-License-Identifier: BSD-3-Clause */
/* Gives task groups a duration. ITT marks only their start, so each ends with its last task. */
#pragma once

#include "analyze/history.h"
#include "analyze/ids.h"

struct group {
	const struct label *label;
	const struct thread *thread; /* that made it */
	u32 depth;		     /* the tasks there that are not its children */
	struct interval time;
};

struct groups {
	struct map open;
	/* Called for a group with tasks once its id is reused, and so some time after its end. */
	void (*on_end)(void *context, const struct group *group);
	void *context;
};

void groups__begin(struct groups *groups, const struct point *point);
/* Returns whether the task only stands for its group. */
bool groups__add_task(struct groups *groups, const struct span *ended);
/* Also frees all memory. */
void groups__end_all(struct groups *groups);

/*
 * TBB wraps each thread's part in a task with the group's name. A worker stays in it while it looks
 * for more to do, so only the thread that made the group tells when that ended.
 */
static inline bool stands_for_group(const struct span *task, const struct label *group)
{
	return task->label->name == group->name;
}

static inline u32 open_tasks_of(const struct thread *thread)
{
	return thread->task ? thread->task->depth + 1 : 0;
}
