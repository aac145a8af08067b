/* SPDX-License-Identifier: BSD-3-Clause */
/* Numbers frames and stacks, and defines each the first time. For the recorder and importers. */
#pragma once

#include "util/map.h"
#include "wire/record.h"

/* An id that it returns is one of the latest so many of its kind. */
#define STACK_WRITER_MEMORY (1U << 18)
/* And a stack was defined no longer ago than this, since rare ones keep coming for ever. */
#define STACK_WRITER_MAX_AGE (300 * NS_PER_S)

/* Set `define` and `context`, and zero the rest. Memory is bounded: it may define one anew. */
struct stack_writer {
	/* Takes a record that belongs in a chunk of definitions. */
	void (*define)(void *context, const struct record *record);
	void *context;
	u64 time; /* that the definitions get */
	struct map frames, stacks;
	u64 stacks_expire;
	u32 last_frame, last_stack;
};

/* As in struct record_frame. */
struct frame_facts {
	const char *function, *module;
	const char *build_id; /* may be NULL */
	u32 flags;
	u64 address;
};

void stack_writer__deinit(struct stack_writer *writer);
/* All of these return an id. Equal frames get the same one, and so do equal stacks. */
u32 stack_writer__find_frame(struct stack_writer *writer, const struct frame_facts *frame);
/* Replaces the frame that has this id. With 0, it makes one that is shared with no other. */
u32 stack_writer__define_frame(struct stack_writer *writer, u32 id,
			       const struct frame_facts *frame);
u32 stack_writer__stack(struct stack_writer *writer, const u32 *frames, u32 depth);

static inline u32 stack_writer__frame(struct stack_writer *writer, const char *function,
				      const char *module, u32 flags, u64 address)
{
	return stack_writer__find_frame(
		writer, &(struct frame_facts){ function, module, NULL, flags, address });
}
