// SPDX-License-Identifier: BSD-3-Clause
#include "collector/emit.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "collector/clock.h"
#include "collector/handles.h"
#include "collector/names.h"

/* The header, the names, a time and two ids. */
#define MAX_FIELD_WORDS 9
/* Less than the kernel's frame for a signal handler takes of the stack. */
#define MIN_SIGNAL_FRAME 512
/* The longest end of a task, with the word that goes before a deferred event. */
#define DEFERRED_END_WORDS 4

/* An event that lacks only its ticks. */
struct encoded {
	u64 fields[MAX_FIELD_WORDS];
	u32 field_words;
	const void *payload;
	u32 size;
};

static u32 encoded_words(const struct encoded *event)
{
	return event->field_words + WORDS_FOR(event->size);
}

static inline bool add_id(u64 *fields, u32 *count, const void *id)
{
	struct entity_id copy;

	if (!id)
		return false;
	memcpy(&copy, id, sizeof(copy));
	if (entity_id_is_null(&copy))
		return false;
	memcpy(fields + *count, &copy, sizeof(copy));
	*count += sizeof(copy) / 8;
	return true;
}

/* Writes all that comes before a payload of `size` bytes, and returns the number of words. */
static inline u32 encode_fields(const struct event *event, u32 size, u64 *fields)
{
	u32 flags = event->is_cut || size < event->size ? EVENT_TRUNCATED : 0, count = 2;

	fields[1] = (u64)event->domain << 32 | event->name;
	if (event->time) {
		fields[count++] = event->time - clock_shifts[CLOCK_MONOTONIC_RAW];
		flags |= EVENT_HAS_TIME;
	}
	if (add_id(fields, &count, event->id))
		flags |= EVENT_HAS_ID;
	if (add_id(fields, &count, event->other))
		flags |= EVENT_HAS_OTHER;
	fields[0] = event_long_header(event->op, count + WORDS_FOR(size), flags, -size & 7,
				      event->detail);
	return count;
}

static void encode(const struct event *event, struct encoded *out)
{
	out->payload = event->payload;
	out->size = event->size > EVENT_MAX_PAYLOAD ? EVENT_MAX_PAYLOAD : event->size;
	out->field_words = encode_fields(event, out->size, out->fields);
}

static void copy_out(u64 *words, const struct encoded *event)
{
	for (u32 i = 0; i < event->field_words; i++)
		words[i] = event->fields[i];
	copy_payload(words + event->field_words, event->payload, event->size);
}

/* Hands the batch to the recorders and empties it. The caller then sets its base. */
static void close_batch(struct thread_buffer *buffer)
{
	struct batch_header *header = &buffer->batch.header;

	if (!buffer->is_announced) {
		header->magic = BATCH_MAGIC;
		header->clock = clock__kind();
		header->names = (uintptr_t)&name_table;
	}
	gate__show_batch(header);
	buffer->is_announced = true;
	if (buffer->lane.is_mapped)
		lane__save_batch(buffer);
	if (self.unreported_drops)
		__atomic_fetch_add(&header->dropped,
				   __atomic_exchange_n(&self.unreported_drops, 0, __ATOMIC_RELAXED),
				   __ATOMIC_RELAXED);
	/* Once these two agree the kernel sees nothing new, whatever the other fields hold. */
	store(header->first_event, batch_fill_events(header->fill));
	in_program_order();
	store(header->fill, header->first_event << BATCH_FILL_WORD_BITS);
	header->track = self.track;
	in_program_order();
	if (buffer->lane.move || lane__is_stale(&buffer->lane))
		lane__begin_batch(buffer);
}

static bool starts_a_span(u64 word)
{
	u32 op = event_op(word);

	return op == OP_SHORT_BEGIN || op == OP_TASK_BEGIN || op == OP_SPAN_BEGIN;
}

/* `time` is 0 for now. */
static void append(struct thread_buffer *buffer, const struct encoded *event, u64 time)
{
	struct batch_header *header = &buffer->batch.header;
	u32 words = encoded_words(event);
	u64 now = time ?: clock__now();
	u64 *place;

	if (time && time < header->base)
		now = header->base;
	if (!buffer->is_announced || now - header->base >= clock__batch_lifetime() ||
	    batch_fill_words(header->fill) + words > BATCH_WORDS || lane__is_stale(&buffer->lane)) {
		close_batch(buffer);
		/* The probe's microseconds belong outside the span that is being measured. */
		if (!time && starts_a_span(event->fields[0]))
			now = clock__now();
		header->base = now;
	}
	place = &buffer->batch.words[batch_fill_words(header->fill)];
	copy_out(place, event);
	place[0] |= now - header->base;
	buffer->long_fill = header->fill + BATCH_FILL_ONE_EVENT + words;
	buffer->begin = NULL;
	in_program_order();
	store(header->fill, header->fill + BATCH_FILL_ONE_EVENT + words);
	in_program_order();
	if (unlikely(buffer->lane.is_missing))
		folder__count_loss(buffer->lane.folder, 1);
}

/* Keeps or drops a task whole: one end too few or too many would mispair the tasks around it. */
static bool may_defer(struct thread_buffer *buffer, u32 op, u32 words)
{
	bool begins = op == OP_SHORT_BEGIN || op == OP_TASK_BEGIN;
	bool ends = op == OP_SHORT_END || op == OP_TASK_END;
	u32 open = buffer->deferred_tasks + begins - (ends && buffer->deferred_tasks);

	if (buffer->dropped_tasks ||
	    buffer->deferred_words + words + open * DEFERRED_END_WORDS > DEFERRED_WORDS) {
		buffer->dropped_tasks += begins - (ends && buffer->dropped_tasks);
		return false;
	}
	buffer->deferred_tasks = open;
	return true;
}

static void defer(const struct encoded *event)
{
	struct thread_buffer *buffer = self.buffer;
	u32 words = 1 + encoded_words(event);

	if (!buffer || buffer->is_deferring) {
		thread__count_drop();
		return;
	}
	buffer->is_deferring = true;
	in_program_order();
	if (may_defer(buffer, event_op(event->fields[0]), words)) {
		buffer->deferred[buffer->deferred_words] = clock__now();
		copy_out(&buffer->deferred[buffer->deferred_words + 1], event);
		buffer->deferred_words += words;
		/* If the interrupted event has yet to read the clock, it must go after this one. */
		buffer->lifetime = 0;
	} else {
		thread__count_drop();
	}
	in_program_order();
	buffer->is_deferring = false;
}

static void append_deferred(struct thread_buffer *buffer)
{
	u32 done = 0, seen = 0;

	/* More can arrive meanwhile, so the area is emptied only if `done` is still its end. */
	while (!__atomic_compare_exchange_n(&buffer->deferred_words, &seen, 0, false,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
		in_program_order();
		while (done < seen) {
			const u64 *words = &buffer->deferred[done];
			struct encoded event = { .fields = { words[1] },
						 .field_words = 1,
						 .payload = words + 2,
						 .size = (event_words(words[1]) - 1) * 8 };

			append(buffer, &event, words[0]);
			done += 1 + encoded_words(&event);
		}
	}
	buffer->deferred_tasks = buffer->dropped_tasks = 0;
}

/* Tells of the tasks that began during a pause, so that their ends close nothing else. */
static void append_hidden_tasks(struct thread_buffer *buffer)
{
	u64 count = self.hidden_tasks;
	struct encoded encoded;

	self.hidden_tasks = 0;
	encode(&(struct event){ .op = OP_HIDDEN, .payload = &count, .size = sizeof(count) },
	       &encoded);
	append(buffer, &encoded, 0);
}

/*
 * Whether the append that self.appender stands for is still under way. It is not if a signal
 * handler left it by longjmp, which shows when this call is no deeper in the same stack.
 */
static bool interrupted_an_append(uintptr_t here)
{
	int saved_errno = errno;
	stack_t stack = {};

	if (here + MIN_SIGNAL_FRAME < self.appender)
		return true;
	sigaltstack(NULL, &stack);
	errno = saved_errno;
	return stack.ss_flags & SS_ONSTACK;
}

/* Appends all that is waiting, then the event if there is one. */
static void submit(const struct encoded *event)
{
	uintptr_t here = (uintptr_t)__builtin_dwarf_cfa();
	struct thread_buffer *buffer;

	if (unlikely(self.is_ignored))
		return;
	if (unlikely(self.appender) && interrupted_an_append(here)) {
		if (event)
			defer(event);
		return;
	}
	do {
		self.appender = here;
		in_program_order();
		buffer = thread__buffer();
		if (likely(buffer)) {
			buffer->lifetime = clock__batch_lifetime();
			if (unlikely(buffer->deferred_words))
				append_deferred(buffer);
			if (unlikely(self.hidden_tasks) && !gate__is_paused())
				append_hidden_tasks(buffer);
			if (event)
				append(buffer, event, 0);
			else if (!buffer->is_announced)
				close_batch(buffer);
			if (unlikely(self.hidden_tasks || buffer->lane.is_missing))
				buffer->lifetime = 0;
		} else if (event) {
			thread__count_drop();
		}
		event = NULL;
		if (unlikely(self.has_ended) && buffer && !buffer->deferred_words)
			thread__retire_buffer();
		in_program_order();
		self.appender = 0;
		in_program_order();
	} while (unlikely(self.buffer && self.buffer->deferred_words));
}

static __attribute__((noinline)) void emit_with_care(const struct event *event)
{
	struct encoded encoded;

	encode(event, &encoded);
	submit(&encoded);
}

void emit(const struct event *event)
{
	struct append append;
	u32 words;

	if (unlikely(event->domain == DOMAIN_OFF))
		return;
	if (unlikely(gate__detours() || event->size > EVENT_MAX_PAYLOAD || !self.buffer ||
		     lane__is_stale(&self.buffer->lane) ||
		     !append__begin(&append, MAX_FIELD_WORDS + WORDS_FOR(event->size)))) {
		emit_with_care(event);
		return;
	}
	words = encode_fields(event, event->size, append.place);
	copy_payload(append.place + words, event->payload, event->size);
	append.place[0] |= append.ticks;
	append__end_long(&append, words + WORDS_FOR(event->size), NULL);
}

void emit_short(u64 word)
{
	submit(&(struct encoded){ .fields = { word }, .field_words = 1 });
}

void emit__catch_up(void)
{
	submit(NULL);
}
