/* SPDX-License-Identifier: BSD-3-Clause */
/* Frames for code in no file, named from /tmp/perf-PID.map and from jit-PID.dump. */
#pragma once

#include "record/stacks/address_spaces.h"
#include "store/stack_writer.h"

/* Set `writer`, and zero the rest. */
struct jit_maps {
	struct stack_writer *writer;
	struct map by_space;
	u64 bytes;
	u64 next_review;
};

struct jit_site {
	u32 frame;
	bool is_in_python; /* the process has CPython's trampolines */
};

void jit_maps__clear(struct jit_maps *maps);
struct jit_site jit_maps__find(struct jit_maps *maps, const struct address_space *space,
			       u64 address);
/* Defines anew the frames that had no name and now have one. It looks only now and then. */
void jit_maps__name_late(struct jit_maps *maps, bool is_last_chance);
