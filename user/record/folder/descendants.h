/* SPDX-License-Identifier: BSD-3-Clause */
/* Tells, without BPF, whether anything that a command started is left: we adopt its orphans. */
#pragma once

#include "record/host/procfs.h"
#include "record/session/launch.h"

struct descendants {
	struct launch *launch;
	pid_vec strangers; /* children that we were started with, as by `2> >(tee log)` */
};

/* Call this before the command is forked. */
void descendants__init(struct descendants *descendants, struct launch *launch);
void descendants__deinit(struct descendants *descendants);
/* Does init's duty to the orphans that have ended. */
void descendants__reap(struct descendants *descendants);
/* The command itself counts as one. */
bool descendants__remain(struct descendants *descendants);
