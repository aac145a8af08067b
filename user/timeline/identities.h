/* SPDX-License-Identifier: BSD-3-Clause */
/* Who the targets are. Definitions are read ahead, so their times tell which process they mean. */
#pragma once

#include "timeline/model.h"
#include "util/map.h"
#include "wire/record.h"

struct timeline;

struct identity {
	u32 outer_pid;	   /* in the machine's first pid namespace */
	u32 inner_pid;	   /* as the process sees itself */
	u32 pid_namespace; /* the inode number of its own */
	u64 cgroup_id;
	s64 time;
	struct identity *next; /* of the same pid, and read earlier */
	char cgroup[];
};

void identities__deinit(struct map *identities);

void timeline__define_identity(struct timeline *timeline, const struct record_identity *record);
/* The last that is known of the process, or NULL. Ask when the trace has been played. */
const struct identity *timeline__identity(const struct timeline *timeline,
					  const struct process *process);
