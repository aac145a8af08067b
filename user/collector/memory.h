/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Memory straight from the kernel, since a call may come from inside malloc or a signal handler.
 * It starts as zeros. Failure gives NULL, and errno never changes.
 */
#pragma once

#include "wire/types.h"

void *memory__map(size_t size);
/* Reads as zeros again in a forked child, however the child was made. */
void *memory__map_wiped_on_fork(size_t size);
void memory__unmap(void *memory, size_t size);
/* Moves a mapping over the one at `place`. If that fails, it is unmapped. */
bool memory__replace(void *place, void *memory, size_t size);

/* Grows in place, inside address space that is set aside at first use. Not thread-safe. */
struct arena {
	size_t limit; /* set by the owner; lowered if the address space is not to be had */
	char *base;
	size_t usable;
};

/* Makes the first `size` bytes usable. */
bool arena__extend(struct arena *arena, size_t size);
