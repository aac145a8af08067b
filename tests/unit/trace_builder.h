/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes made-up traces through the real store, for tests of what reads them. */
#pragma once

#include "store/builder.h"
#include "store/reader.h"
#include "store/stack_writer.h"
#include "store/writer.h"
#include "wire/event.h"

#define MADE_UP_CPUS 2
#define MADE_UP_START NS_PER_S
#define MADE_UP_PID 100
#define MADE_UP_SAMPLE_HZ 1000

/* Times count from the start of the trace. Every thread is of one process, with one domain. */
struct made_up_trace {
	struct trace_writer writer;
	struct chunk_builder cpus[MADE_UP_CPUS];
	struct stack_writer stacks;
};

/* Strings 1, 2, ... are named by the letters of `names`. */
void made_up__begin(struct made_up_trace *trace, const char *names);
/* The same with no file. */
void made_up__begin_into(struct made_up_trace *trace, struct chunk_sink sink, const char *names);
/* `words` are short events, with ticks that count from `base`. */
void made_up__batch(struct made_up_trace *trace, u32 cpu, u32 tid, u64 sequence, s64 base,
		    const u64 *words, u32 count);
void made_up__switch(struct made_up_trace *trace, u32 cpu, s64 time, u32 prev, u32 state, u32 next);
void made_up__wake(struct made_up_trace *trace, u32 cpu, s64 time, u32 waker, u32 woken);
void made_up__loss(struct made_up_trace *trace, enum loss_kind what, s64 time, s64 until,
		   u64 count);
/* Returns the id of a stack such as "main;read;k:schedule": outermost first, k: for the kernel. */
u32 made_up__stack(struct made_up_trace *trace, const char *functions);
void made_up__sample(struct made_up_trace *trace, u32 cpu, s64 time, u32 tid, u32 stack);
/* Goes before the switch at which the thread blocks. */
void made_up__blocking(struct made_up_trace *trace, u32 cpu, s64 time, u32 tid, u32 stack);
/* Ends a round, as the recorder does. */
void made_up__flush(struct made_up_trace *trace, s64 time);
/* Returns the file's descriptor. */
int made_up__end(struct made_up_trace *trace, s64 time);

static inline u64 begin_word(u32 name, u32 ticks)
{
	return (u64)OP_SHORT_BEGIN << EVENT_OP_SHIFT | 1ULL << EVENT_DOMAIN_SHIFT |
	       (u64)name << EVENT_NAME_SHIFT | ticks;
}

static inline u64 end_word(u32 ticks)
{
	return (u64)OP_SHORT_END << EVENT_OP_SHIFT | ticks;
}
