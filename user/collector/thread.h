/* SPDX-License-Identifier: BSD-3-Clause */
/* What the collector keeps for each thread, from its first event to its end. */
#pragma once

#include "collector/code.h"
#include "collector/gate.h"
#include "collector/lane.h"
#include "collector/spins.h"

#define DEFERRED_WORDS 480

/* A fork wipes all of this, and all zero means that no recorder has been shown the batch yet. */
struct thread_buffer {
	/* Ticks that the batch stays open. 0 sends the next event the long way. */
	volatile u32 lifetime;
	volatile bool is_announced;
	/* The batch's fill after the last event that may be a long one. */
	u64 long_fill;
	const u64
		*begin; /* that event, if it began a task; it stays through the task's arguments */
	long coarse_ns; /* the coarse clock at the last argument, in part */
	/* Events of signal handlers that interrupted an append, each after a word for its time. */
	volatile bool is_deferring;
	u32 deferred_words;
	u32 deferred_tasks; /* begun there, and still open */
	u32 dropped_tasks;  /* open ones that found no room there */
	u64 deferred[DEFERRED_WORDS];
	/* Of the last OpenMP frame that had no name. */
	u64 frame_end;
	struct call_site frame_site;
	struct spins spins;
	struct lane lane;
	/* Starts a page, so that a lane's file can be mapped here. A fork does not wipe that. */
	union {
		struct batch batch;
		struct folder_lane file;
	};
};

/* Kept small: it comes out of the room that libc leaves for libraries that are loaded late. */
struct thread_self {
	struct thread_buffer *buffer;
	/* While an append is under way, the stack address of the function that makes it. */
	volatile uintptr_t appender;
	u64 earlier_events;   /* in buffers that it has retired */
	u32 hidden_tasks;     /* open tasks that began during a pause, and were not recorded */
	u32 unreported_drops; /* from before the batch was announced */
	u32 track;	      /* where its events go: a NAME_TRACK, or 0 */
	u8 heap_depth;	      /* allocator-internal sections that it is in */
	bool is_ignored;
	bool has_resumed;      /* an overlapped task, and has not suspended since */
	bool has_shared_batch; /* in a file, which after a fork is the parent's */
	volatile bool is_naming;
	bool names_many;
	bool has_ended; /* its destructors have run, so nothing would free a new buffer */
};

extern internal __thread struct thread_self self __attribute__((tls_model("initial-exec")));

/* Has each thread's buffer retired when the thread ends. */
void thread__watch_ends(void);
/* The calling thread's buffer, made on first use; NULL without memory. */
struct thread_buffer *thread__buffer(void);
/* Shows the batch to the recorders one last time, and frees it. */
void thread__retire_buffer(void);
/* Counts an event that is lost, where recorders will see the count. */
void thread__count_drop(void);
void thread__set_name(const char *name, size_t length);
