/* SPDX-License-Identifier: BSD-3-Clause */
/* Walks records that came from outside, without reading past their end. */
#pragma once

#include "util/base.h"
#include "wire/kinds.h"

struct record_cursor {
	const u64 *at;
	const u64 *end;
};

static inline size_t record__size(const struct record *record)
{
	return (size_t)record->words * 8;
}

/* The record as `type`, or NULL if it is too short to be one. */
#define record__as(record, type) \
	(record__size(record) >= sizeof(type) ? (const type *)(record) : NULL)

/* Returns NULL at the end, and at a record that does not fit; `at` is then short of `end`. */
static inline const struct record *record_cursor__next(struct record_cursor *cursor)
{
	const struct record *record = (const struct record *)cursor->at;
	size_t left = cursor->end - cursor->at;

	if (left < sizeof(*record) / 8 || record->words > left ||
	    !record__as(record, struct record))
		return NULL;
	cursor->at += record->words;
	return record;
}

static inline const struct record_batch *record__as_batch(const struct record *record)
{
	return record->kind == RECORD_BATCH ? record__as(record, struct record_batch) : NULL;
}

static inline u32 record_batch__words(const struct record_batch *batch)
{
	return batch->head.words - sizeof(*batch) / 8;
}
