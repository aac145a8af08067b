/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds a collector's probe in its ELF notes, for the kind of link that libbpf 1.1 cannot make. */
#pragma once

#include "util/base.h"

struct probe_note {
	u64 offset; /* both in the file */
	u64 semaphore;
	bool has_first_argument_in_place; /* in the register of a function's first argument */
};

/* Returns -ENOENT unless the file has the probe seatrace:`name`. Prints nothing. */
int probe_note__find(int fd, const char *name, struct probe_note *note);
