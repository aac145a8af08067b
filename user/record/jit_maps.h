/* SPDX-License-Identifier: BSD-3-Clause */
/* The names that JIT compilers write to /tmp/perf-PID.map. */
#pragma once

#include "record/address_spaces.h"

/* All zero is an empty set. */
struct jit_maps {
	struct map by_space;
	u64 bytes;
};

void jit_maps__clear(struct jit_maps *maps);
/* The method at an address, for free(); or NULL. */
char *jit_maps__name_at(struct jit_maps *maps, const struct address_space *space, u64 address);
