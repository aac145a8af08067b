/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Application events, as the collector appends them to a batch and as the file keeps them.
 *
 * An event is one or more 64-bit words. The first has one of two shapes:
 *
 *            63..58   57..46   45..24                          23..0
 *   short    op       domain   name                            ticks since the batch began
 *   long     op       words    flags:7  padding:3  detail:12   ticks since the batch began
 *
 * A long event goes on with one word of domain (high half) and name (low half), then the optional
 * fields in the order of their flags, then its payload, padded to a word.
 */
#pragma once

#include "wire/types.h"

enum event_op {
	OP_SHORT_BEGIN = 1,
	OP_SHORT_END = 2,
	OP_FIRST_LONG = 4,

	OP_TASK_BEGIN = 4, /* id, other: parent */
	OP_TASK_END = 5,   /* closes the innermost task */
	OP_SPAN_BEGIN = 6, /* detail: span_kind | scope << 4; id, other: parent; payload: text */
	OP_SPAN_END = 7,   /* detail: span_kind | scope << 4; id */
	/*
	 * detail: span_kind; id, time: start; payload: u64 end. For a frame that OpenMP cannot
	 * name, name is the call that led to it, and a second u64 may name the function that was
	 * called.
	 */
	OP_SPAN_WHOLE = 8,
	OP_GROUP = 9,	  /* id, other: parent */
	OP_MARKER = 10,	  /* detail: scope; id */
	OP_METADATA = 11, /* name: key; detail: value_type | scope << 4; id; payload: values */
	OP_COUNTER = 12,  /* name: a NAME_COUNTER; detail: value_type; payload: the value */
	OP_CONTROL = 13,  /* detail: control_action */
	OP_HIDDEN = 14,	  /* payload: u64 count of open tasks that began during a pause */
	OP_RELATION =
		15,    /* detail: relation; id: head, or none for the current task; other: tail */
	OP_ID = 16,    /* detail: 1 when created, 0 when destroyed; id */
	OP_TRACK = 17, /* name: the NAME_TRACK that the thread's events go to, or 0 */
	OP_HISTOGRAM = 18, /* detail: value_type of x | of y << 4; payload: every x, then every y */
	OP_SYNC = 19,	   /* detail: sync_action; payload: u64 address, then any new name */
	OP_HEAP = 20,	   /* detail: heap_action; name: the function; payload: u64 address, size */
	OP_CODE = 21, /* detail: code_action; name: a NAME_CODE_RANGE; payload: u64 address, size */
	OP_STACK = 22,	 /* payload: u32 NAME_CODE ids, innermost first; for the event before it */
	OP_BARRIER = 23, /* detail: barrier_action; payload: one u64 */
	/*
	 * The thread takes up the overlapped task with this id, and lays down any other that it had
	 * taken up. payload, if any: u64 nanoseconds for which the task has been ready to go on.
	 */
	OP_RESUME = 24,
	OP_SUSPEND =
		25,   /* it lays down the task that it had taken up; that task's end does so too */
	OP_SPIN = 26, /* detail: spin_action; payload: u64 address of a lock, nanoseconds */
};

/* What an OP_SPAN_* event opens or closes. Nested tasks have ops of their own. */
enum span_kind {
	SPAN_TASK = 0,
	SPAN_OVERLAPPED = 1,
	SPAN_REGION = 2,
	SPAN_FRAME = 3,
	SPAN_EVENT = 4,	    /* paired by name within its scope; one that never ends is a marker */
	SPAN_MARK = 5,	    /* likewise */
	SPAN_SYNC_WAIT = 6, /* these two are made of OP_SYNC events */
	SPAN_SYNC_HOLD = 7,
	SPAN_PHASE = 8, /* from a marker with task scope to the thread's next in its domain */
	SPAN_KINDS,
};

/* The numbers of ITT's scopes. */
enum scope {
	SCOPE_UNKNOWN = 0,
	SCOPE_GLOBAL = 1,
	SCOPE_PROCESS = 2,
	SCOPE_THREAD = 3,
	SCOPE_TASK = 4,
};

/* 1 to 8 are the numbers of ITT's metadata types. */
enum value_type {
	VALUE_BLOB = 0,
	VALUE_U64 = 1,
	VALUE_S64 = 2,
	VALUE_U32 = 3,
	VALUE_S32 = 4,
	VALUE_U16 = 5,
	VALUE_S16 = 6,
	VALUE_FLOAT = 7,
	VALUE_DOUBLE = 8,
	VALUE_TEXT = 9,
	VALUE_TYPES,
};

enum control_action {
	CONTROL_PAUSE = 0,
	CONTROL_RESUME = 1,
	CONTROL_DETACH = 2,
	CONTROL_ACTIONS,
};

/* The numbers of ITT's relations, read as "head is ... tail". */
enum relation {
	RELATION_UNKNOWN = 0,
	RELATION_DEPENDENT_ON = 1,
	RELATION_SIBLING_OF = 2,
	RELATION_PARENT_OF = 3,
	RELATION_CONTINUATION_OF = 4,
	RELATION_CHILD_OF = 5,
	RELATION_CONTINUED_BY = 6,
	RELATION_PREDECESSOR_TO = 7,
	RELATIONS,
};

enum sync_action {
	SYNC_CREATE = 0,
	SYNC_CREATE_BARRIER = 1,
	SYNC_RENAME = 2,
	SYNC_DESTROY = 3,
	SYNC_PREPARE = 4,
	SYNC_CANCEL = 5,
	SYNC_ACQUIRED = 6,
	SYNC_RELEASING = 7,
	SYNC_ACTIONS,
};

/*
 * A reallocation is HEAP_RESIZE of the old block, which another thread may be given from then on,
 * and then HEAP_ALLOCATE of the new one or HEAP_RESIZE_FAILED.
 */
enum heap_action {
	HEAP_ALLOCATE = 0,
	HEAP_FREE = 1,
	HEAP_RESIZE = 2,
	HEAP_RESIZE_FAILED = 3,
	HEAP_ACTIONS,
};

enum barrier_action {
	BARRIER_REACHED = 0,	/* by the thread; the payload is its address */
	BARRIERS_FORGOTTEN = 1, /* for lack of room; the payload is how many */
};

/* These stand in for OP_SYNC events when nobody has asked for those. */
enum spin_action {
	SPIN_WAITED = 0, /* the thread has acquired the lock, after waiting so long */
	SPIN_HELD = 1,	 /* it is releasing the lock, which others may have wanted for so long */
};

#define SPIN_LEAST_NS 100000

enum code_action {
	CODE_MODULE_LOAD = 0,
	CODE_MODULE_UNLOAD = 1,
	CODE_JIT_LOAD = 2,
	CODE_JIT_UNLOAD = 3,
	CODE_ACTIONS,
};

enum event_flag {
	EVENT_HAS_TIME = 1 << 0,     /* one word: the program's own time, CLOCK_MONOTONIC_RAW ns */
	EVENT_HAS_ID = 1 << 1,	     /* three words */
	EVENT_HAS_OTHER = 1 << 2,    /* three words: a second id */
	EVENT_TRUNCATED = 1 << 3,    /* the payload was cut to EVENT_MAX_PAYLOAD */
	EVENT_HAS_TASKS_ID = 1 << 4, /* no words: it was given the id of the innermost task */
};

/* ITT's identity of a task, region or object. All zero means none. */
struct entity_id {
	u64 d1, d2, d3;
};

#define EVENT_TICK_BITS 24
#define EVENT_TICK_MASK ((1U << EVENT_TICK_BITS) - 1)
#define EVENT_NAME_SHIFT 24
#define EVENT_DOMAIN_SHIFT 46
#define EVENT_OP_SHIFT 58
#define EVENT_MAX_SHORT_NAME ((1U << 22) - 1)
#define EVENT_MAX_SHORT_DOMAIN ((1U << 12) - 1)
#define EVENT_MAX_PAYLOAD 8192

static inline u32 event_op(u64 word)
{
	return word >> EVENT_OP_SHIFT;
}

static inline u32 event_ticks(u64 word)
{
	return word & EVENT_TICK_MASK;
}

static inline u32 event_short_domain(u64 word)
{
	return word >> EVENT_DOMAIN_SHIFT & EVENT_MAX_SHORT_DOMAIN;
}

static inline u32 event_short_name(u64 word)
{
	return word >> EVENT_NAME_SHIFT & EVENT_MAX_SHORT_NAME;
}

/* Never 0, so that a walk over hostile words always advances. */
static inline u32 event_words(u64 word)
{
	u32 words = word >> EVENT_DOMAIN_SHIFT & 0xfff;

	return event_op(word) < OP_FIRST_LONG || !words ? 1 : words;
}

static inline u32 event_flags(u64 word)
{
	return word >> 39 & 0x7f;
}

static inline u32 event_padding(u64 word)
{
	return word >> 36 & 7;
}

static inline u32 event_detail(u64 word)
{
	return word >> 24 & 0xfff;
}

static inline u64 event_long_header(u32 op, u32 words, u32 flags, u32 padding, u32 detail)
{
	return (u64)op << EVENT_OP_SHIFT | (u64)words << EVENT_DOMAIN_SHIFT | (u64)flags << 39 |
	       (u64)padding << 36 | (u64)(detail & 0xfff) << 24;
}

static inline u32 value_type_size(u32 type)
{
	switch (type) {
	case VALUE_U64:
	case VALUE_S64:
	case VALUE_DOUBLE:
		return 8;
	case VALUE_U32:
	case VALUE_S32:
	case VALUE_FLOAT:
		return 4;
	case VALUE_U16:
	case VALUE_S16:
		return 2;
	default:
		return 1;
	}
}

static inline bool entity_id_is_null(const struct entity_id *id)
{
	return !(id->d1 | id->d2 | id->d3);
}

static inline bool entity_id_equal(const struct entity_id *a, const struct entity_id *b)
{
	return a->d1 == b->d1 && a->d2 == b->d2 && a->d3 == b->d3;
}
