/* SPDX-License-Identifier: BSD-3-Clause */
/* Names for addresses of code. The collector notes the file; whoever reads it finds the symbol. */
#pragma once

#include "collector/gate.h"

u32 code__id(const void *address);
/* Changes when the file that holds the address is unloaded, or another takes its place. */
u64 code__file_stamp(const void *address);

/* Ids of code, or 0. */
struct call_site {
	u32 call;
	u32 callee; /* which may have jumped on, and left no trace on the stack */
};

/*
 * Where the program called the library that holds the return address `inside`, and whose file has
 * `library` in its name. This unwinds the stack, so it must not be called within an event.
 */
struct call_site code__find_call_into(const void *inside, const char *library);

/* The first backtrace loads a library, which must not happen in the middle of an event. */
void code__prepare_stacks(void);
void code__emit_stack(void);

/* Follows a task's begin or a counter's sample with its stack, if stacks were asked for. */
static inline void code__add_stack(void)
{
	if (unlikely(gate__detours() & DETOUR_STACKS))
		code__emit_stack();
}
