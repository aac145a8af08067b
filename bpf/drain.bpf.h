/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/*
 * Copies what is new in the current thread's batch into this CPU's ring.
 *
 * The traced program wrote every byte that is read here, and nothing is ever written back. Its
 * lengths are bounded before use, and its pid and tid come from the kernel.
 */
#pragma once

#include "bpf/targets.bpf.h"
#include "wire/batch.h"

#define MIN_COPY_BYTES 64
#define MAX_COPY_BYTES (BATCH_WORDS * 8)
#define SMALLEST_PAGE 4096
/* With interrupts off, as in the scheduler, only a little may be copied at a time. */
#define NAME_BLOCKS_IN_PASSING 2
#define NAME_BLOCKS_AT_LEISURE 1024

_Static_assert(NAME_BLOCK_SIZE <= MAX_COPY_BYTES, "a block of names must fit in one record");

enum drain_occasion {
	DRAIN_IN_PASSING, /* the batch stays as it is, so a failure can be made good later */
	DRAIN_IN_PROBE,	  /* the batch is about to be emptied; the program may sleep */
	DRAIN_AT_END,	  /* the memory is about to go */
};

struct drain {
	struct output out;
	struct task_state *thread;
	struct task_state *process;
	struct name_table table;
	u32 pid;
	u32 tid;
};

static __always_inline long read_user(void *to, u32 size, u64 from, bool may_sleep)
{
	return may_sleep ? bpf_copy_from_user(to, size, (void *)from)
			 : bpf_probe_read_user(to, size, (void *)from);
}

/* Brings pages in before a reservation is made: to sleep while holding one would stop the ring. */
static __always_inline void fault_in(u64 start, u32 size)
{
	char byte;

	for (u32 at = 0; at < MAX_COPY_BYTES && at < size; at += SMALLEST_PAGE)
		bpf_copy_from_user(&byte, 1, (void *)(start + at));
	if (size)
		bpf_copy_from_user(&byte, 1, (void *)(start + size - 1));
}

/*
 * Sends `head_size` bytes of record followed by `size` bytes of the program's memory. The verifier
 * wants the size of a reservation to be constant, so the next power of two is taken.
 */
static __always_inline bool send_with_user_data(const struct output *out, struct record *head,
						const u32 head_size, u64 from, u64 size)
{
	u64 room = MIN_COPY_BYTES;
	void *record;

	while (room < size && room < MAX_COPY_BYTES) {
		room *= 2;
		barrier_var(room);
	}
	barrier_var(size);
	if (size > room)
		return false;
	record = output__reserve(out, head_size + room);
	if (!record)
		return false;
	if (bpf_probe_read_user(record + head_size, size, (void *)from)) {
		bpf_ringbuf_discard(record, BPF_RB_NO_WAKEUP);
		return false;
	}
	head->words = (head_size + size) / 8;
	head->time = bpf_ktime_get_ns();
	__builtin_memcpy(record, head, head_size);
	output__submit(out, record, head_size + room);
	return true;
}

/* Two threads may send the same block at once. That is harmless, and none is ever skipped. */
static __always_inline bool send_name_block(struct drain *drain, bool may_sleep)
{
	u64 start = drain->process->names_sent;
	u64 end = (start / NAME_BLOCK_SIZE + 1) * NAME_BLOCK_SIZE;
	struct record_names record = { .head = { .kind = RECORD_NAMES, .tid = drain->tid },
				       .pid = drain->pid,
				       .image = drain->process->image };

	if (end > drain->table.size)
		end = drain->table.size;
	if (start >= end)
		return false;
	if (may_sleep)
		fault_in(drain->table.entries + start, end - start);
	if (!send_with_user_data(&drain->out, &record.head, sizeof(record),
				 drain->table.entries + start, end - start))
		return false;
	drain->process->names_sent = end;
	/* A huge table must leave room for events. */
	return drain->out.ring &&
	       bpf_ringbuf_query(drain->out.ring, BPF_RB_AVAIL_DATA) < settings.ring_bytes / 2;
}

static long send_name_block_sleeping(u32 index, struct drain *drain)
{
	return !send_name_block(drain, true);
}

static long send_name_block_atomic(u32 index, struct drain *drain)
{
	return !send_name_block(drain, false);
}

static __always_inline void send_names(struct drain *drain, u64 table, enum drain_occasion occasion)
{
	bool may_sleep = occasion == DRAIN_IN_PROBE;

	drain->thread->owes_names = true;
	if (read_user(&drain->table, sizeof(drain->table), table, may_sleep))
		return;
	if (drain->table.size > NAME_TABLE_MAX_SIZE)
		drain->table.size = NAME_TABLE_MAX_SIZE;
	drain->table.size &= ~7ULL;
	if (drain->process->names_sent < drain->table.size)
		bpf_loop(occasion == DRAIN_IN_PASSING ? NAME_BLOCKS_IN_PASSING
						      : NAME_BLOCKS_AT_LEISURE,
			 may_sleep ? send_name_block_sleeping : send_name_block_atomic, drain, 0);
	drain->thread->owes_names = drain->process->names_sent < drain->table.size;
}

static __always_inline void send_thread_name(struct drain *drain, u16 version)
{
	struct record_thread_name *record = output__reserve(&drain->out, sizeof(*record));

	if (!record)
		return;
	if (bpf_probe_read_user(
		    record->name, sizeof(record->name),
		    (void *)(drain->thread->batch + offsetof(struct batch, thread_name)))) {
		bpf_ringbuf_discard(record, BPF_RB_NO_WAKEUP);
		return;
	}
	record->head = (struct record){ RECORD_HEAD(RECORD_THREAD_NAME, *record), .tid = drain->tid,
					.time = bpf_ktime_get_ns() };
	record->pid = drain->pid;
	record->reserved = 0;
	output__submit(&drain->out, record, sizeof(*record));
	drain->thread->name_version = version;
}

static __always_inline void set_debt(struct drain *drain, u64 events, bool unread)
{
	struct task_state *thread = drain->thread;

	if (events == thread->owed_events && unread == thread->owes_unread)
		return;
	__sync_fetch_and_add(&drain->out.cpu->owed[LOSS_ITT], events - thread->owed_events);
	__sync_fetch_and_add(&drain->out.cpu->owed[LOSS_UNREAD], (s64)unread - thread->owes_unread);
	thread->owed_events = events;
	thread->owes_unread = unread;
}

/* Sends the events from the cursor on. Returns false if they are still to be sent. */
static __always_inline bool send_events(struct drain *drain, const struct batch_header *header,
					u64 count, bool may_sleep)
{
	struct task_state *thread = drain->thread;
	u32 start = batch_fill_words(thread->cursor);
	u64 size = count ? (u64)(batch_fill_words(header->fill) - start) * 8 : 0;
	u64 from = thread->batch + offsetof(struct batch, words) + (u64)start * 8;
	struct record_batch record = {
		.head = { .kind = RECORD_BATCH, .tid = drain->tid },
		.pid = drain->pid,
		.image = drain->process->image,
		.sequence = thread->sequence,
		.base = header->base,
		.not_before = settings.start_paused ? drain->table.first_resume : 0,
		.count = count,
		.dropped = header->dropped - thread->dropped,
		.track = header->track,
		.clock = header->clock,
		.offset = start,
	};

	if (settings.start_paused && !record.not_before)
		return true;
	if (may_sleep)
		fault_in(from, size);
	if (!send_with_user_data(&drain->out, &record.head, sizeof(record), from, size))
		return false;
	thread->sequence += count;
	return true;
}

/* Whether the header can follow on from the cursor. Only a program that scribbles fails this. */
static __always_inline bool header_is_sane(const struct batch_header *header, u64 cursor)
{
	u64 events = batch_fill_events(header->fill), sent = batch_fill_events(cursor);
	u64 start = batch_fill_words(cursor), end = batch_fill_words(header->fill);

	if (sent <= header->first_event) {
		sent = header->first_event;
		start = 0;
	}
	if (events == sent)
		return true;
	return events > sent && end <= BATCH_WORDS && start < end && events - sent <= end - start;
}

static __always_inline void drain_batch(struct drain *drain, enum drain_occasion occasion)
{
	struct task_state *thread = drain->thread;
	bool may_sleep = occasion == DRAIN_IN_PROBE;
	struct batch_header header;
	u64 missed, count;
	u32 dropped;

	if (read_user(&header, sizeof(header), thread->batch, may_sleep) ||
	    header.magic != BATCH_MAGIC || !header_is_sane(&header, thread->cursor)) {
		set_debt(drain, occasion == DRAIN_IN_PASSING ? thread->owed_events : 0,
			 occasion == DRAIN_IN_PASSING);
		if (occasion != DRAIN_IN_PASSING) {
			output__count_loss(&drain->out, LOSS_UNREAD, 1);
			thread->sequence++; /* leaves a gap, so that no task is paired across it */
			thread->batch = 0;
		}
		return;
	}
	if (batch_fill_events(thread->cursor) <= header.first_event) {
		/* A new batch. Whatever was left in the ones before it is gone. */
		missed = header.first_event - batch_fill_events(thread->cursor);
		if (missed) {
			output__count_loss(&drain->out, LOSS_ITT, missed);
			thread->sequence += missed;
		}
		thread->cursor = header.first_event << BATCH_FILL_WORD_BITS;
	}
	count = batch_fill_events(header.fill) - batch_fill_events(thread->cursor);
	dropped = header.dropped - thread->dropped;
	if (header.name_version != thread->name_version)
		send_thread_name(drain, header.name_version);
	if (count || dropped || thread->owes_names) {
		name_image(drain->process);
		if (header.names)
			send_names(drain, header.names, occasion);
	}
	if ((count || dropped) && !send_events(drain, &header, count, may_sleep)) {
		if (occasion == DRAIN_IN_PASSING) {
			set_debt(drain, count + dropped, false);
			return;
		}
		output__count_loss(&drain->out, LOSS_ITT, count + dropped);
		thread->sequence += count;
	}
	if (count)
		thread->cursor = header.fill;
	thread->dropped = header.dropped;
	set_debt(drain, 0, false);
	if (occasion == DRAIN_AT_END || (may_sleep && header.flags & BATCH_RETIRED))
		thread->batch = 0;
}

/* For every hook but the probe. `task` is the current one. */
static __always_inline void drain_current(const struct output *out, struct task_struct *task,
					  struct task_state *thread, enum drain_occasion occasion)
{
	struct drain drain = { .out = *out, .thread = thread };

	if (!thread || !thread->batch || thread->is_draining)
		return;
	drain.pid = task->tgid;
	drain.tid = thread->tid;
	drain.process = task->pid == task->tgid ? thread : find_state(task->group_leader);
	if (!drain.process) {
		set_debt(&drain, thread->owed_events, true);
		return;
	}
	thread->is_draining = true;
	asm volatile("" ::: "memory");
	drain_batch(&drain, occasion);
	asm volatile("" ::: "memory");
	thread->is_draining = false;
}

/* What a batch holds when it is first seen is from before this recording, and is passed over. */
static __always_inline void adopt_batch(struct drain *drain, u64 address)
{
	struct task_state *thread = drain->thread;
	struct batch_header header;

	if (thread->batch) {
		/* Two copies of the collector serve this thread, and only one can be followed. */
		output__count_loss(&drain->out, LOSS_UNREAD, 1);
		thread->sequence++;
	}
	bpf_copy_from_user(&header, sizeof(header), (void *)address);
	thread->batch = address;
	thread->tid = drain->tid;
	thread->cursor = header.fill;
	thread->name_version = 0;
	/* A batch that is born retired only carries a count of dropped events. */
	thread->dropped = header.flags & BATCH_RETIRED && !header.fill ? 0 : header.dropped;
}
