/* SPDX-License-Identifier: BSD-3-Clause */
/* Walks what BPF copied of a thread's stacks. */
#pragma once

#include "bpf/shared.h"
#include "record/stacks/code_sites.h"

struct unwound_stack {
	u32 frames[STACK_MAX_DEPTH]; /* innermost first */
	u32 depth;		     /* at least 1 */
	/* The file in which the walk ended for want of a frame pointer, or NULL. */
	const char *stuck_in;
	bool is_python;
};

void unwind(struct code_sites *sites, const struct address_space *space,
	    const struct raw_stack *raw, struct unwound_stack *stack);
