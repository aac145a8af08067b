/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads the records in the .sea files of one of Intel SEAPI's processes. */
#pragma once

#include "import/event_list.h"
#include "util/map.h"

/* Set `list`, `folder` and `pid`, and zero the rest. */
struct seapi_process {
	struct event_list *list;
	const char *folder;
	u32 pid;
	struct map strings;    /* by handle: the text's index plus 1 */
	struct map threads;    /* by pid and tid: the index plus 1 */
	struct map stacks;     /* of open tasks, by thread; of the domain that is being read */
	struct map overlapped; /* by id: the open one's index plus 1 */
	s64 last_time;	       /* in the files of this domain and thread */
	u64 strays;	       /* ends and arguments whose task began before the files do */
	u64 call_stacks;
	u64 damaged_files;
};

void seapi_process__deinit(struct seapi_process *process);
/* A thread's files of one domain must come one after another, and in order of time. */
int seapi_process__read(struct seapi_process *process, const char *path, u32 domain, u32 tid);
/* What follows does not continue the files so far. With `is_gap`, their open tasks end unseen. */
void seapi_process__break(struct seapi_process *process, bool is_gap);
