/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Appends events to the calling thread's batch.
 *
 * The only reader is the kernel, and it reads in this thread's own context: in the probe, or when
 * it interrupts the thread. A folder's copy counts once the thread has stopped. So stores need only
 * be in program order, as for a signal handler.
 */
#pragma once

#include "collector/thread.h"
#include "wire/counter.h"
#include "wire/event.h"

#define in_program_order() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* An event in the long form. What is left zero is left out. */
struct event {
	enum event_op op;
	u32 detail;
	u32 domain;
	u32 name;
	u64 time;	   /* the program's own, in CLOCK_MONOTONIC_RAW ns */
	const void *id;	   /* an __itt_id; a null id is left out too */
	const void *other; /* likewise */
	const void *payload;
	size_t size;
	bool is_cut; /* the caller has shortened the payload */
};

/* Neither asks whether anybody listens. */
void emit(const struct event *event);
void emit_short(u64 word);

/* Announces the batch if that is still due, and appends what signal handlers have left. */
void emit__catch_up(void);

/* emit_short() for a process with no detour: all that most tasks ever run. */
static inline __attribute__((always_inline)) void emit_short_quickly(u64 word)
{
	struct thread_buffer *buffer = self.buffer;
	u64 fill, age;

	if (unlikely(!buffer || self.appender)) {
		emit_short(word);
		return;
	}
	self.appender = (u64)__builtin_dwarf_cfa();
	in_program_order();
	age = read_counter() - buffer->batch.header.base;
	fill = buffer->batch.header.fill;
	if (unlikely(age >= buffer->lifetime || batch_fill_words(fill) >= BATCH_WORDS)) {
		self.appender = 0;
		emit_short(word);
		return;
	}
	buffer->batch.words[batch_fill_words(fill)] = word | age;
	in_program_order();
	buffer->batch.header.fill = fill + BATCH_FILL_ONE_EVENT + 1;
	in_program_order();
	self.appender = 0;
	in_program_order();
	if (unlikely(buffer->deferred_words))
		emit__catch_up();
}
