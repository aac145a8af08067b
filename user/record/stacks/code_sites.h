/* SPDX-License-Identifier: BSD-3-Clause */
/* What is known of the code at an address: its frame in the trace, and the way to its caller. */
#pragma once

#include "record/stacks/jit_maps.h"
#include "store/stack_writer.h"
#include "symbols/unwind_table.h"

struct code_site {
	u32 frame;
	struct unwind_rule rule;
	bool is_scheduler;  /* the kernel function that switches threads */
	bool is_trampoline; /* CPython's, which stands for a Python function */
};

struct code_sites;

/* Reads the kernel's symbols, which takes a while. */
struct code_sites *code_sites__new(struct stack_writer *writer);
void code_sites__free(struct code_sites *sites);

struct code_site code_sites__in_kernel(struct code_sites *sites, u64 address);
struct code_site code_sites__in_range(struct code_sites *sites, const struct address_space *space,
				      const struct code_range *range, u64 address);
/* Stands for a stack of which nothing can be told. */
u32 code_sites__unknown_frame(struct code_sites *sites);
/* Defines anew the frames whose names have come since. Call it often, and once at the end. */
void code_sites__name_late(struct code_sites *sites, bool is_end);
