/* SPDX-License-Identifier: BSD-3-Clause */
/* Numbers frames and stacks, and defines each the first time. For the recorder and importers. */
#pragma once

#include "util/map.h"
#include "wire/record.h"

/* An id that it returns is one of the latest so many of its kind. */
#define STACK_WRITER_MEMORY (1U << 18)

/* Set `define` and `context`, and zero the rest. Memory is bounded: it may define one anew. */
struct stack_writer {
	/* Takes a record that belongs in a chunk of definitions. */
	void (*define)(void *context, const struct record *record);
	void *context;
	u64 time; /* that the definitions get */
	struct map frames, stacks;
	u32 last_frame, last_stack;
};

void stack_writer__deinit(struct stack_writer *writer);
/* Both return an id. The arguments are those of struct record_frame and struct record_stack. */
u32 stack_writer__frame(struct stack_writer *writer, const char *function, const char *module,
			u32 flags, u64 address);
u32 stack_writer__stack(struct stack_writer *writer, const u32 *frames, u32 depth);
