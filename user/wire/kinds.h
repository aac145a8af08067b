/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What code that handles any record must know of each kind. Whatever checks, counts, renumbers or
 * keeps records goes by this table, so a new kind needs only its row.
 */
#pragma once

#include <stddef.h>

#include "wire/signals.h"

#define RECORD_KINDS 64

enum record_trait {
	IS_DEFINITION = 1 << 0, /* it holds wherever it stands in the file */
	IS_LASTING = 1 << 1,	/* a definition that belongs to no process, and is never replaced */
	IS_OPENING = 1 << 2,	/* it tells a dump or a part what that has missed */
	NEEDS_CPU = 1 << 3,
};

/* What a record counts as, in a summary. */
enum record_class {
	CLASS_NONE,
	CLASS_ITT,
	CLASS_SCHED,
	CLASS_SAMPLE,
	CLASS_BLOCKING,
};

/* The fields from `pid` on are offsets in the record, or 0 where it has no such thing. */
struct record_layout {
	u8 size; /* the least; 0 for a kind that is not known */
	u8 traits;
	u8 counts_as;
	u8 pid;		 /* of head.tid */
	u8 other_ids[2]; /* of processes and threads */
	u8 image;
	u8 other_image; /* of the first of other_ids */
	u8 stack;
	u8 time;
	u8 cpu; /* of 32 bits */
};

extern const struct record_layout record_layouts[RECORD_KINDS];

static inline const struct record_layout *record__layout(const struct record *record)
{
	return &record_layouts[record->kind < RECORD_KINDS ? record->kind : 0];
}

/* Whether it is of a known kind, and has every field of that. */
static inline bool record__is_whole(const struct record *record)
{
	size_t size = record__layout(record)->size;

	return size && (size_t)record->words * 8 >= size;
}

static inline bool record__is(const struct record *record, enum record_kind kind)
{
	return record->kind == kind && record__is_whole(record);
}

/* An id may lie beyond the least size, in fields that not every record of its kind has. */
static inline bool record__has(const struct record *record, u8 offset)
{
	return offset && offset < (size_t)record->words * 8;
}

/* For an offset in the record's layout. Gives 0 for a field that it lacks. */
static inline u32 record__field(const struct record *record, u8 offset)
{
	return record__has(record, offset) ? *(const u32 *)((const char *)record + offset) : 0;
}

/* 0 for a record that is of no one process. */
static inline u32 record__pid(const struct record *record)
{
	return record__is_whole(record) ? record__field(record, record__layout(record)->pid) : 0;
}
