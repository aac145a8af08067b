/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/*
 * Copies what is new in the current thread's batch into this CPU's ring.
 *
 * The traced program wrote every byte that is read here, and nothing is ever written back. Its
 * lengths are bounded before use, and its pid and tid come from the kernel.
 *
 * The steps are global functions, which the verifier checks once each and not once for every path
 * that leads to them. That is the difference between loading in milliseconds and in seconds. It
 * also assumes nothing of their arguments, hence the checks for NULL.
 */
#pragma once

#include "bpf/vfork.bpf.h"
#include "wire/batch.h"

#define MAX_COPY_BYTES 16384
#define SMALLEST_PAGE 4096
/* With interrupts off, as in the scheduler, only a little may be copied at a time. */
#define NAME_BLOCKS_IN_PASSING 2
#define NAME_BLOCKS_AT_LEISURE 1024
/* A claim to more would let a program wrap the count of loss around, and hide that of others. */
#define MAX_MISSED_EVENTS 0xffffffffULL

_Static_assert(NAME_BLOCK_SIZE <= MAX_COPY_BYTES && BATCH_WORDS * 8 <= MAX_COPY_BYTES,
	       "a batch and a block of names must each fit in one record");

enum drain_occasion {
	DRAIN_IN_PASSING, /* the batch stays as it is, so a failure can be made good later */
	DRAIN_IN_PROBE,	  /* the batch is about to be emptied */
	DRAIN_AT_END,	  /* the memory is about to go */
};

static __always_inline u32 current_pid(void)
{
	if (settings.in_pid_namespace)
		return pid_of(bpf_get_current_task_btf());
	return bpf_get_current_pid_tgid() >> 32;
}

/*
 * Sends `head_size` bytes of record followed by `size` bytes of the program's memory. The verifier
 * wants the size of a reservation to be constant, so the caller picks one with `room` to spare.
 */
static __always_inline bool send_with_user_data(struct record *head, const u32 head_size, u64 from,
						u64 size, const u32 room)
{
	struct output out;
	void *record;

	if (!output__open(&out))
		return false;
	record = output__reserve(&out, head_size + room);
	if (!record)
		return false;
	/* Checked here, since older verifiers forget the bounds of what is kept on the stack. */
	barrier_var(size);
	if (size > room || bpf_probe_read_user(record + head_size, size, (void *)from)) {
		bpf_ringbuf_discard(record, BPF_RB_NO_WAKEUP);
		return false;
	}
	head->words = (head_size + size) / 8;
	head->time = bpf_ktime_get_ns();
	/* Without the type, the compiler would copy byte by byte. */
	__builtin_memcpy((u64 *)record, head, head_size);
	output__submit(&out, record, head_size + room);
	return true;
}

/* Spelled out, since a loop over the sizes takes the verifier eight times as long. */
__noinline int send_batch_record(struct record_batch *record, u64 from, u64 size)
{
	if (!record)
		return false;
	if (size <= 64)
		return send_with_user_data(&record->head, sizeof(*record), from, size, 64);
	if (size <= 256)
		return send_with_user_data(&record->head, sizeof(*record), from, size, 256);
	if (size <= 1024)
		return send_with_user_data(&record->head, sizeof(*record), from, size, 1024);
	if (size <= 4096)
		return send_with_user_data(&record->head, sizeof(*record), from, size, 4096);
	return send_with_user_data(&record->head, sizeof(*record), from, size, MAX_COPY_BYTES);
}

static __always_inline bool send_names_record(struct record_names *record, u64 from, u64 size)
{
	if (size <= 512)
		return send_with_user_data(&record->head, sizeof(*record), from, size, 512);
	return send_with_user_data(&record->head, sizeof(*record), from, size, MAX_COPY_BYTES);
}

/* Two threads may send the same block at once. That is harmless, and none is ever skipped. */
__noinline int send_name_block(struct task_state *process, const struct name_table *table)
{
	struct record_names record = { .head.kind = RECORD_NAMES, .pid = current_pid() };
	struct output out;
	u64 start, end;

	if (!process || !table)
		return false;
	start = process->names_sent;
	end = (start / NAME_BLOCK_SIZE + 1) * NAME_BLOCK_SIZE;
	if (end > table->size)
		end = table->size;
	record.image = process->image;
	if (start >= end || !send_names_record(&record, table->entries + start, end - start))
		return false;
	process->names_sent = end;
	/* A huge table must leave room for events. */
	return output__open(&out) && out.ring &&
	       bpf_ringbuf_query(out.ring, BPF_RB_AVAIL_DATA) < settings.ring_bytes / 2;
}

struct name_loop {
	struct task_state *process;
	struct name_table table;
};

static long send_next_name_block(u32 index, struct name_loop *loop)
{
	return !send_name_block(loop->process, &loop->table);
}

/* Returns whether names are still to be sent. */
__noinline int send_names(struct task_state *process, u64 table, u32 most_blocks)
{
	struct name_loop loop = { .process = process };

	if (!process || bpf_probe_read_user(&loop.table, sizeof(loop.table), (void *)table))
		return true;
	name_image(process);
	if (loop.table.size > NAME_TABLE_MAX_SIZE)
		loop.table.size = NAME_TABLE_MAX_SIZE;
	loop.table.size &= ~7ULL;
	if (process->names_sent < loop.table.size)
		bpf_loop(most_blocks, send_next_name_block, &loop, 0);
	return process->names_sent < loop.table.size;
}

__noinline int send_thread_name(u64 batch, u32 tid)
{
	struct record_thread_name *record;
	struct output out;

	if (!output__open(&out))
		return false;
	record = output__reserve(&out, sizeof(*record));
	if (!record)
		return false;
	if (bpf_probe_read_user(record->name, sizeof(record->name),
				(void *)(batch + offsetof(struct batch, thread_name)))) {
		bpf_ringbuf_discard(record, BPF_RB_NO_WAKEUP);
		return false;
	}
	record->head = (struct record){ RECORD_HEAD(RECORD_THREAD_NAME, *record), .tid = tid,
					.time = bpf_ktime_get_ns() };
	record->pid = current_pid();
	record->flags = 0;
	output__submit(&out, record, sizeof(*record));
	return true;
}

/* Sends the events from the cursor on. Returns false if they are still to be sent. */
__noinline int send_events(struct task_state *thread, const struct batch_header *header, u32 image)
{
	struct record_batch record = { .head.kind = RECORD_BATCH, .image = image };
	u64 size;

	if (!thread || !header)
		return false;
	record.head.tid = thread->tid;
	record.pid = current_pid();
	record.sequence = thread->sequence;
	record.base = header->base;
	record.count = batch_fill_events(header->fill) - batch_fill_events(thread->cursor);
	record.dropped = header->dropped - thread->dropped;
	record.track = header->track;
	record.clock = header->clock;
	record.offset = batch_fill_words(thread->cursor);
	if (settings.start_paused) {
		bpf_probe_read_user(
			&record.not_before, sizeof(record.not_before),
			(void *)(header->names + offsetof(struct name_table, first_resume)));
		if (!record.not_before)
			return true;
	}
	size = record.count ? (u64)(batch_fill_words(header->fill) - record.offset) * 8 : 0;
	if (!send_batch_record(
		    &record, thread->batch + offsetof(struct batch, words) + (u64)record.offset * 8,
		    size))
		return false;
	thread->sequence += record.count;
	return true;
}

__noinline int set_debt(struct task_state *thread, u64 events, int unread)
{
	struct output out;

	if (!thread || !output__open(&out))
		return 0;
	__sync_fetch_and_add(&out.cpu->owed[LOSS_ITT], events - thread->owed_events);
	__sync_fetch_and_add(&out.cpu->owed[LOSS_UNREAD], (s64)unread - thread->owes_unread);
	thread->owed_events = events;
	thread->owes_unread = unread;
	return 0;
}

/* Whether the header can follow on from the cursor. Only a program that scribbles fails this. */
static __always_inline bool header_is_sane(const struct batch_header *header, u64 cursor)
{
	u64 events = batch_fill_events(header->fill), sent = batch_fill_events(cursor);
	u64 start = batch_fill_words(cursor), end = batch_fill_words(header->fill);

	if (sent <= header->first_event) {
		if (header->first_event - sent > MAX_MISSED_EVENTS)
			return false;
		sent = header->first_event;
		start = 0;
	}
	if (events == sent)
		return true;
	return events > sent && end <= BATCH_WORDS && start < end && events - sent <= end - start;
}

/* Reads the header, and moves the cursor into the batch that it describes. */
__noinline int catch_up(struct task_state *thread, struct batch_header *header)
{
	u64 missed;

	if (!thread || !header ||
	    bpf_probe_read_user(header, sizeof(*header), (void *)thread->batch) ||
	    header->magic != BATCH_MAGIC || !header_is_sane(header, thread->cursor))
		return false;
	if (batch_fill_events(thread->cursor) > header->first_event)
		return true;
	/* A new batch. Whatever was left in the ones before it is gone. */
	missed = header->first_event - batch_fill_events(thread->cursor);
	if (missed) {
		count_loss(LOSS_ITT, missed);
		thread->sequence += missed;
	}
	thread->cursor = header->first_event << BATCH_FILL_WORD_BITS;
	return true;
}

static __always_inline void give_up_batch(struct task_state *thread)
{
	set_debt(thread, 0, false);
	count_loss(LOSS_UNREAD, 1);
	thread->sequence++; /* leaves a gap, so that no task is paired across it */
	thread->batch = 0;
}

__noinline int drain_batch(struct task_state *thread, struct task_state *process, int occasion)
{
	struct batch_header header = {};
	u64 count, due;

	if (!thread)
		return 0;
	if (!process || !catch_up(thread, &header)) {
		if (occasion == DRAIN_IN_PASSING)
			set_debt(thread, thread->owed_events, true);
		else
			give_up_batch(thread);
		return 0;
	}
	count = batch_fill_events(header.fill) - batch_fill_events(thread->cursor);
	due = count + (u32)(header.dropped - thread->dropped);
	if (header.name_version != thread->name_version &&
	    send_thread_name(thread->batch, thread->tid))
		thread->name_version = header.name_version;
	if (due || thread->owes_names)
		thread->owes_names =
			send_names(process, header.names,
				   occasion == DRAIN_IN_PASSING ? NAME_BLOCKS_IN_PASSING
								: NAME_BLOCKS_AT_LEISURE);
	if (due && !send_events(thread, &header, process->image)) {
		if (occasion == DRAIN_IN_PASSING)
			return set_debt(thread, due, false);
		count_loss(LOSS_ITT, due);
		thread->sequence += count;
	}
	if (count)
		thread->cursor = header.fill;
	thread->dropped = header.dropped;
	if (thread->owed_events | thread->owes_unread)
		set_debt(thread, 0, false);
	if (occasion == DRAIN_AT_END ||
	    (occasion == DRAIN_IN_PROBE && header.flags & BATCH_RETIRED))
		thread->batch = 0;
	return 0;
}

/* For every hook but the probe. `task` is the current one. */
static __always_inline void drain_current(struct task_struct *task, struct task_state *thread,
					  enum drain_occasion occasion)
{
	struct task_state *lender;

	if (!thread || thread->is_draining)
		return;
	lender = lender_of(task);
	if (!(lender ? lender->batch : thread->batch) ||
	    (occasion == DRAIN_IN_PASSING && is_lending(task)))
		return;
	/* Borrowed memory does not go with the child. */
	if (lender && occasion == DRAIN_AT_END)
		occasion = DRAIN_IN_PROBE;
	thread->is_draining = true;
	asm volatile("" ::: "memory");
	borrow_batch(thread, lender);
	drain_batch(thread, task->pid == task->tgid ? thread : find_state(task->group_leader),
		    occasion);
	return_batch(thread, lender);
	asm volatile("" ::: "memory");
	thread->is_draining = false;
}

/* The rest may sleep, so only the probe's program can use it. */

static long touch_page(u32 index, const u64 *first)
{
	char byte;

	return bpf_copy_from_user(&byte, 1, (void *)(*first + (u64)index * SMALLEST_PAGE)) != 0;
}

__noinline int fault_in(u64 start, u64 size)
{
	u64 first = start & -(u64)SMALLEST_PAGE;

	return bpf_loop((start + size - first + SMALLEST_PAGE - 1) / SMALLEST_PAGE, touch_page,
			&first, 0);
}

/*
 * Brings in pages that are swapped out or being moved, ahead of the copy: to sleep while holding a
 * reservation would stop the whole ring.
 */
static __always_inline void fault_in_batch(const struct task_state *process, u64 address,
					   const struct batch_header *header)
{
	u64 words = batch_fill_words(header->fill), unsent;
	struct name_table table;

	fault_in(address,
		 offsetof(struct batch, words) + (words < BATCH_WORDS ? words : BATCH_WORDS) * 8);
	if (bpf_copy_from_user(&table, sizeof(table), (void *)header->names) ||
	    table.size <= process->names_sent)
		return;
	unsent = table.size - process->names_sent;
	if (unsent > (u64)NAME_BLOCKS_AT_LEISURE * NAME_BLOCK_SIZE)
		unsent = (u64)NAME_BLOCKS_AT_LEISURE * NAME_BLOCK_SIZE;
	fault_in(table.entries + process->names_sent, unsent);
}

/* What a batch holds when it is first seen is from before this recording, and is passed over. */
static __always_inline void adopt_batch(struct task_state *thread, u64 address,
					const struct batch_header *header)
{
	/* Two copies of the collector serve this thread, and only one can be followed. */
	if (thread->batch)
		give_up_batch(thread);
	thread->batch = address;
	thread->tid = tid_of(bpf_get_current_task_btf());
	thread->cursor = header->fill;
	/* So that all recorders give an event one number, whenever they came. */
	if (!thread->sequence)
		thread->sequence = batch_fill_events(header->fill);
	thread->name_version = 0;
	/* A batch that is born retired only carries a count of dropped events. */
	thread->dropped = header->flags & BATCH_RETIRED && !header->fill ? 0 : header->dropped;
}

static __always_inline void drain_in_probe(struct task_state *thread, struct task_state *process,
					   struct task_state *lender, u64 address)
{
	struct batch_header header;

	bpf_copy_from_user(&header, sizeof(header), (void *)address);
	fault_in_batch(process, address, &header);
	thread->is_draining = true;
	asm volatile("" ::: "memory");
	borrow_batch(thread, lender);
	if (thread->batch != address)
		adopt_batch(thread, address, &header);
	drain_batch(thread, process, DRAIN_IN_PROBE);
	return_batch(thread, lender);
	asm volatile("" ::: "memory");
	thread->is_draining = false;
}
