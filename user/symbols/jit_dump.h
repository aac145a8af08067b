/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads jit-PID.dump, in which JIT compilers tell perf of the code that they make. */
#pragma once

#include "util/map.h"
#include "util/vec.h"

/* All zero is the state before the first read. */
struct jit_dump {
	u64 offset;	  /* of the first record that has not been read */
	byte_vec lines;	  /* as in a perf map, with no NUL */
	struct map names; /* by code index: where in `lines`, plus 1 */
};

void jit_dump__deinit(struct jit_dump *dump);
/* Adds a line for each new, whole record that loads or moves code, up to `limit` bytes in all. */
void jit_dump__read(struct jit_dump *dump, int fd, size_t limit);
