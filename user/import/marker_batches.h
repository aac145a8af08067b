/* SPDX-License-Identifier: BSD-3-Clause */
/* Does for markers what the collector does for ITT calls: batches of events, tables of names. */
#pragma once

#include "import/transcript_state.h"
#include "wire/event.h"

struct marker_event {
	enum event_op op;
	u32 detail;
	u32 domain, name;
	const struct entity_id *id, *other_id; /* or NULL */
	const void *payload;
	size_t size;
};

void marker_batches__init(struct marker_batches *batches, struct chunk_sink sink);
void marker_batches__deinit(struct marker_batches *batches);
int marker_batches__flush(struct marker_batches *batches);

/* The id of a text in the process's table of names. */
u32 transcript__name(struct transcript *transcript, u32 pid, enum name_kind kind, u32 owner,
		     const char *text);
void transcript__append(struct transcript *transcript, struct known_thread *thread, u64 time,
			const struct marker_event *event);
/* Ends the thread's open tasks so that a reader counts none of them as whole. */
void transcript__cut_tasks(struct transcript *transcript, struct known_thread *thread, u64 time);
/*
 * For input that has each thread's events apart, and in order, from `time` on. `thread` has only
 * its ids so far. Either name may be empty.
 */
void transcript__begin_thread(struct transcript *transcript, struct known_thread *thread, u64 time,
			      const char *name, const char *process_name);
