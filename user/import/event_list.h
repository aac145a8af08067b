/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Gathers applications' events that come in any order, and with any ids for their threads. Then it
 * sorts them, nests the tasks, and writes them as a collector would have.
 */
#pragma once

#include "import/transcript.h"
#include "wire/event.h"

#define NEVER_ENDS INT64_MAX
/* Times are within this of 0. */
#define LISTED_TIME_MAX (INT64_C(1) << 61)

struct listed_event {
	s64 time;
	s64 end; /* of a begin that is whole; NEVER_ENDS leaves it open */
	u32 thread;
	u32 domain, name; /* from event_list__text() */
	u8 op;		  /* event_op */
	u8 detail;
	bool is_whole;
	bool is_cut; /* it lasted until `end` at least */
	/* The list's own. */
	u32 order;
	u32 attachments;
};

/* A process or a thread, as the input knows it. */
struct foreign_id {
	u64 key;	  /* tells it from all others; a thread only within its process */
	s64 number;	  /* is kept as its id if it can be one */
	const char *text; /* stands in for its name otherwise */
};

struct event_list;

/* `input_size` bounds the memory. */
struct event_list *event_list__new(const char *name, u64 input_size);
void event_list__free(struct event_list *list);
void event_list__allow(struct event_list *list, u64 more_input);
/* Refuses, with a message, a list that has outgrown its input. */
int event_list__check(const struct event_list *list);

/* 0 is the empty text. */
u32 event_list__text(struct event_list *list, const char *text);
const char *event_list__text_at(const struct event_list *list, u32 index);
u32 event_list__thread(struct event_list *list, struct foreign_id process,
		       struct foreign_id thread);
void event_list__name_thread(struct event_list *list, u32 thread, const char *name);
void event_list__name_process(struct event_list *list, u32 thread, const char *name);

/* Returns its index. An OP_TASK_END ends the latest OP_TASK_BEGIN that is not whole. */
u32 event_list__add(struct event_list *list, struct listed_event event);
/* The pointer lasts until the next event is added. */
struct listed_event *event_list__at(struct event_list *list, u32 index);
void event_list__set_id(struct event_list *list, u32 index, struct entity_id id);
void event_list__set_other_id(struct event_list *list, u32 index, struct entity_id id);
void event_list__set_payload(struct event_list *list, u32 index, const void *data, size_t size);
void event_list__add_argument(struct event_list *list, u32 index, u32 key, enum value_type type,
			      const void *data, size_t size);

int event_list__write(struct event_list *list, struct transcript *transcript);
