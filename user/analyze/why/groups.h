/* SPDX-License-Identifier: BSD-3-Clause */
/* Gives task groups a duration. ITT marks only their start, so each ends with its last task. */
#pragma once

#include "analyze/why/instance.h"
#include "util/map.h"

/* All zero but for the callback is an empty one. */
struct groups {
	/* Called for a group that had tasks, some time after its end. */
	void (*on_end)(void *context, const struct label *label, const struct instance *group);
	void *context;
	struct map open; /* by serial */
};

void groups__begin(struct groups *groups, const struct point *point);
/* It uses the task's observer_data. */
void groups__link(struct groups *groups, const struct link *link);
/* For a span with observer_data. */
void groups__end_task(struct groups *groups, const struct span *ended);
/* Also frees all memory. */
void groups__end_all(struct groups *groups);

static inline u32 open_tasks_of(const struct thread *thread)
{
	return thread->task ? thread->task->depth + 1 : 0;
}
