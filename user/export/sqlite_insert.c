// SPDX-License-Identifier: BSD-3-Clause
/* Inserts rows in batches, since SQLite spends more on starting a statement than on a row. */
#include "export/sqlite_rows.h"
#include "util/output.h"

#define MAX_BATCH_ROWS 128

static sqlite3_stmt *prepare_insert(struct database *db, const struct batch_of_rows *batch,
				    u32 rows)
{
	sqlite3_stmt *insert = NULL;
	struct output text;

	output__open_memory(&text);
	/* Unlike the default, this needs no journal from which to undo the earlier rows. */
	output__printf(&text, "INSERT OR FAIL INTO %s VALUES (?", batch->table);
	for (u32 i = 1; i < rows * batch->columns; i++)
		output__text(&text, i % batch->columns ? ",?" : "),(?");
	output__char(&text, ')');
	database__check(db, sqlite3_prepare_v2(db->handle, text.buffer,
					       (int)(text.next - text.buffer), &insert, NULL));
	output__discard(&text);
	return insert;
}

void batch_of_rows__init(struct batch_of_rows *batch, sqlite3 *handle, const char *table,
			 const char *columns)
{
	u32 variables = sqlite3_limit(handle, SQLITE_LIMIT_VARIABLE_NUMBER, -1);

	*batch = (struct batch_of_rows){ .table = table, .columns = 1 };
	for (const char *comma = columns; (comma = strchr(comma + 1, ','));)
		batch->columns++;
	batch->has_key = strstr(columns, "INTEGER PRIMARY KEY");
	batch->capacity = CLAMP(variables / batch->columns, 1U, MAX_BATCH_ROWS);
	batch->cells = xcalloc((size_t)batch->capacity * batch->columns, sizeof(struct cell));
	batch->bound = xcalloc((size_t)batch->capacity * batch->columns, sizeof(struct cell));
	vec_reserve(&batch->bytes, 1); /* a NULL pointer would bind an empty text as NULL */
}

void batch_of_rows__free(struct batch_of_rows *batch)
{
	sqlite3_finalize(batch->insert);
	free(batch->cells);
	free(batch->bound);
	vec_free(&batch->bytes);
}

static void bind_cell(const struct batch_of_rows *batch, int number, const struct cell *cell)
{
	const char *bytes = (const char *)batch->bytes.items;

	switch (cell->type) {
	case CELL_NULL:
		sqlite3_bind_null(batch->insert, number);
		break;
	case CELL_INTEGER:
		sqlite3_bind_int64(batch->insert, number, cell->integer);
		break;
	case CELL_REAL:
		sqlite3_bind_double(batch->insert, number, cell->real);
		break;
	case CELL_WORD:
		sqlite3_bind_text(batch->insert, number, cell->word, -1, SQLITE_STATIC);
		break;
	case CELL_TEXT:
		sqlite3_bind_text(batch->insert, number, bytes + cell->integer, cell->size,
				  SQLITE_STATIC);
		break;
	case CELL_BLOB:
		sqlite3_bind_blob(batch->insert, number, bytes + cell->integer, cell->size,
				  SQLITE_STATIC);
		break;
	}
}

/* Appending is SQLite's fast way, but a span comes after its children. So few are out of place. */
static void order_rows(const struct batch_of_rows *batch, struct cell **rows)
{
	for (u32 i = 0; i < batch->count; i++) {
		struct cell *row = batch->cells + (size_t)i * batch->columns;
		u32 at = i;

		for (; batch->has_key && at && rows[at - 1]->integer > row->integer; at--)
			rows[at] = rows[at - 1];
		rows[at] = row;
	}
}

/* Given no key, SQLite takes the next one, and need not search for its place. */
static void omit_next_key(struct batch_of_rows *batch, struct cell *key)
{
	s64 value = key->integer;

	if (value == batch->last_key + 1)
		*key = (struct cell){ CELL_NULL };
	batch->last_key = MAX(batch->last_key, value);
}

static void insert_rows(struct database *db, struct batch_of_rows *batch)
{
	struct cell *rows[MAX_BATCH_ROWS];
	struct cell *bound = batch->bound;

	order_rows(batch, rows);
	for (u32 i = 0; i < batch->count; i++) {
		if (batch->has_key)
			omit_next_key(batch, rows[i]);
		for (const struct cell *cell = rows[i]; cell < rows[i] + batch->columns;
		     cell++, bound++) {
			/* A statement keeps its values, and most are the same in the next batch. */
			if (cell->type == bound->type && cell->integer == bound->integer &&
			    cell->type < CELL_TEXT)
				continue;
			*bound = *cell;
			bind_cell(batch, (int)(bound - batch->bound) + 1, cell);
		}
	}
	database__check(db, sqlite3_step(batch->insert));
	sqlite3_reset(batch->insert);
}

void database__flush(struct database *db, struct batch_of_rows *batch)
{
	if (!db->err && batch->count && batch->count != batch->insert_rows) {
		sqlite3_finalize(batch->insert);
		memset(batch->bound, 0, sizeof(struct cell) * batch->count * batch->columns);
		batch->insert = prepare_insert(db, batch, batch->count);
		batch->insert_rows = batch->count;
	}
	if (!db->err && batch->count)
		insert_rows(db, batch);
	batch->count = 0;
	batch->bytes.count = 0;
}
