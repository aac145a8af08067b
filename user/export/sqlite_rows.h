/* SPDX-License-Identifier: BSD-3-Clause */
/* Rows of the SQLite export. Text from the trace is only ever bound, never part of a statement. */
#pragma once

#include <sqlite3.h>

#include "export/sqlite_schema.h"
#include "export/words.h"
#include "timeline/timeline.h"
#include "timeline/value.h"
#include "util/log.h"
#include "util/text.h"
#include "util/vec.h"

#define TABLE_NUMBER(name, columns) TABLE_##name,

enum table {
	SQLITE_TABLES(TABLE_NUMBER) TABLES
};

struct cell {
	enum {
		CELL_NULL,
		CELL_INTEGER,
		CELL_REAL,
		CELL_WORD,
		CELL_TEXT, /* for these two, `integer` is a place in the batch's bytes */
		CELL_BLOB,
	} type;
	int size;
	union {
		s64 integer;
		double real;
		const char *word;
	};
};

/* The rows of one table that have yet to be inserted. */
struct batch_of_rows {
	const char *table;
	u32 columns, count, capacity;
	bool has_key; /* in its first column */
	s64 last_key; /* the highest so far */
	struct cell *cells;
	byte_vec bytes;
	sqlite3_stmt *insert;
	u32 insert_rows;
	struct cell *bound; /* to that statement */
};

struct database {
	sqlite3 *handle;
	const char *name; /* for messages */
	struct timeline *timeline;
	bool wants_command_line;
	int err;
	struct batch_of_rows batches[TABLES];
	VEC(bool) written[TABLES]; /* by index, for what is written when first used */
	s64 last_span, last_point, last_kernel_event;
};

/* Takes the values of its columns in order. A table has one such row at a time. */
struct row {
	struct batch_of_rows *batch;
	struct cell *next;
};

void batch_of_rows__init(struct batch_of_rows *batch, sqlite3 *handle, const char *table,
			 const char *columns);
void batch_of_rows__free(struct batch_of_rows *batch);
void database__flush(struct database *db, struct batch_of_rows *batch);
/* Plays the trace into the tables, which must exist. */
int database__fill(struct database *db, struct trace_reader *reader);

static inline void database__check(struct database *db, int result)
{
	if (likely(result == SQLITE_OK || result == SQLITE_DONE) || db->err)
		return;
	db->err = fail(EIO, "cannot write to %s: %s; free some space there and in TMPDIR", db->name,
		       sqlite3_errstr(result));
	timeline__stop(db->timeline);
}

static inline struct row row__begin(struct database *db, enum table table)
{
	struct batch_of_rows *batch = &db->batches[table];

	return (struct row){ batch, batch->cells + (size_t)batch->count * batch->columns };
}

static inline void row__end(struct database *db, struct row *row)
{
	if (unlikely(++row->batch->count == row->batch->capacity))
		database__flush(db, row->batch);
}

static inline void row__null(struct row *row)
{
	*row->next++ = (struct cell){ CELL_NULL };
}

static inline void row__integer(struct row *row, s64 value)
{
	*row->next++ = (struct cell){ CELL_INTEGER, .integer = value };
}

static inline void row__integer_if(struct row *row, bool is_known, s64 value)
{
	if (is_known)
		row__integer(row, value);
	else
		row__null(row);
}

/* For a thread, track or stack that may be NULL. */
#define row__index(row, object) row__integer_if(row, object, (object) ? (object)->index : 0)

/* A constant of our own, or NULL. */
static inline void row__word(struct row *row, const char *word)
{
	*row->next++ = (struct cell){ word ? CELL_WORD : CELL_NULL, .word = word };
}

/* Clients refuse text that is not UTF-8. */
static inline void row__sized_text(struct row *row, const char *text, size_t size)
{
	byte_vec *bytes = &row->batch->bytes;
	char *valid;

	vec_reserve(bytes, bytes->count + size * ESCAPE_MAX_GROWTH + 1);
	valid = (char *)bytes->items + bytes->count;
	size = escape_utf8(valid, text, size) - valid;
	*row->next++ = (struct cell){ CELL_TEXT, (int)size, .integer = (s64)bytes->count };
	bytes->count += size;
}

static inline void row__text(struct row *row, const char *text)
{
	if (text)
		row__sized_text(row, text, strlen(text));
	else
		row__null(row);
}

static inline void row__id(struct row *row, const struct entity_id *id)
{
	row__text(row, entity_id_is_null(id) ? NULL : format_id(id).text);
}

static inline u32 rows_for(const struct value *value)
{
	return value__is_numeric(value) ? value->count : 1;
}

static inline void row__value(struct row *row, const struct value *value, u32 position)
{
	struct number number;

	if (value->type == VALUE_TEXT) {
		row__sized_text(row, value->data, value->count);
		return;
	}
	if (value->type == VALUE_BLOB) {
		byte_vec *bytes = &row->batch->bytes;

		*row->next++ =
			(struct cell){ CELL_BLOB, (int)value->count, .integer = (s64)bytes->count };
		vec_append(bytes, value->data, value->count);
		return;
	}
	number = value__number(value, position);
	if (number.kind == NUMBER_REAL || (number.kind == NUMBER_UNSIGNED && number.as_signed < 0))
		*row->next++ = (struct cell){ CELL_REAL, .real = number__to_double(number) };
	else
		row__integer(row, number.as_signed);
}

/* Begins the row with this id, unless it has been written. */
static inline bool row__begin_once(struct row *row, struct database *db, enum table table, u32 id)
{
	bool *is_written = vec_at(&db->written[table], id);

	if (likely(*is_written))
		return false;
	*is_written = true;
	*row = row__begin(db, table);
	row__integer(row, id);
	return true;
}
