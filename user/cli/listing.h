/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the running processes that have a collector, or will load one. */
#pragma once

#include "record/probes/survey.h"

struct listing_entry {
	pid_t pid;
	pid_t inner_pid;
	uid_t uid;
	char *user;	 /* NULL for an id without a name */
	char *cgroup;	 /* NULL without cgroup v2 */
	char *container; /* NULL outside one */
	struct proc_status status;
	struct survey survey;
};

struct listing {
	VEC(struct listing_entry) entries;
	u64 hidden;
	u64 lacking;
};

void listing__gather(struct listing *listing);
void listing__deinit(struct listing *listing);
