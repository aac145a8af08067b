/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Appends events to the calling thread's batch.
 *
 * The only reader is the kernel, and it reads in this thread's own context: in the probe, or when
 * it interrupts the thread. A folder's copy counts once the thread has stopped. So stores need only
 * be in program order, as for a signal handler.
 */
#pragma once

#include <string.h>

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

/* An append by the short way, which is open to a process with no detour. */
struct append {
	struct thread_buffer *buffer;
	u64 fill;
	u64 ticks;
	u64 *place;
};

/* Returns false unless the batch is young and has room, and nothing else is due. */
static inline __attribute__((always_inline)) bool append__begin(struct append *append, u32 words)
{
	struct thread_buffer *buffer = append->buffer = self.buffer;

	if (unlikely(!buffer || self.appender))
		return false;
	self.appender = (uintptr_t)__builtin_dwarf_cfa();
	in_program_order();
	append->ticks = read_counter() - buffer->batch.header.base;
	append->fill = buffer->batch.header.fill;
	if (unlikely(append->ticks >= buffer->lifetime ||
		     batch_fill_words(append->fill) + words > BATCH_WORDS)) {
		self.appender = 0;
		return false;
	}
	append->place = &buffer->batch.words[batch_fill_words(append->fill)];
	return true;
}

static inline __attribute__((always_inline)) void append__end(const struct append *append,
							      u32 words)
{
	in_program_order();
	store(append->buffer->batch.header.fill, append->fill + BATCH_FILL_ONE_EVENT + words);
	in_program_order();
	self.appender = 0;
	in_program_order();
	if (unlikely(append->buffer->deferred_words))
		emit__catch_up();
}

/* `begin` is as in struct thread_buffer, or NULL. */
static inline __attribute__((always_inline)) void append__end_long(const struct append *append,
								   u32 words, const u64 *begin)
{
	append->buffer->long_fill = append->fill + BATCH_FILL_ONE_EVENT + words;
	append->buffer->begin = begin;
	append__end(append, words);
}

/* Calls nothing for the sizes that most payloads have. */
static inline void copy_payload(u64 *words, const void *payload, u32 size)
{
	const char *from = payload;
	char *to = (char *)words;

	if (!size)
		return;
	words[WORDS_FOR(size) - 1] = 0;
	if (size >= 8 && size <= 16) {
		memcpy(to, from, 8);
		memcpy(to + size - 8, from + size - 8, 8);
	} else if (size >= 4 && size < 8) {
		memcpy(to, from, 4);
		memcpy(to + size - 4, from + size - 4, 4);
	} else {
		memcpy(to, from, size);
	}
}

/* All that most tasks ever run. */
static inline __attribute__((always_inline)) void emit_short_quickly(u64 word)
{
	struct append append;

	if (unlikely(!append__begin(&append, 1))) {
		emit_short(word);
		return;
	}
	*append.place = word | append.ticks;
	append__end(&append, 1);
}
