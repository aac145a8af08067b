/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Names frames in stripped files through debuginfod. That waits for the end of the recording,
 * since stacks would be lost during a download.
 */
#pragma once

#include "store/stack_writer.h"

/* All zero is an empty set. */
struct fetched_names {
	struct map files; /* by hash of the build id and the path */
	size_t count;
};

void fetched_names__deinit(struct fetched_names *names);
/* The frame, which has no symbol, is for the code at `address` in its module. Returns its id. */
u32 fetched_names__add(struct fetched_names *names, struct stack_writer *writer,
		       const struct frame_facts *frame, u64 address);
/* Defines anew each frame whose name a server has. */
void fetched_names__fetch(struct fetched_names *names, struct stack_writer *writer);
