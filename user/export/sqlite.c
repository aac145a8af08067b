// SPDX-License-Identifier: BSD-3-Clause
/* An SQLite database: its file and its tables. */
#include "export/sqlite.h"

#include "export/spool.h"
#include "export/sqlite_rows.h"

#define TABLE_TEXTS(name, columns) { #name, columns },

static const struct {
	const char *name, *columns;
} tables[] = { SQLITE_TABLES(TABLE_TEXTS) };

static void execute(struct database *db, const char *statements)
{
	if (!db->err)
		database__check(db, sqlite3_exec(db->handle, statements, NULL, NULL, NULL));
}

static void create_table(struct database *db, enum table table)
{
	const char *name = tables[table].name, *columns = tables[table].columns;
	char *create = xasprintf("CREATE TABLE %s (%s)", name, columns);

	execute(db, create);
	free(create);
	if (!db->err)
		batch_of_rows__init(&db->batches[table], db->handle, name, columns);
}

static int write_database(struct database *db, struct trace_reader *reader)
{
	int err;

	execute(db, SQLITE_OPENING);
	for (int table = 0; table < TABLES; table++)
		create_table(db, table);
	err = db->err ?: database__fill(db, reader);
	if (err)
		return err;
	execute(db, SQLITE_CLOSING);
	return db->err;
}

static int write_file(struct timeline *timeline, struct trace_reader *reader, struct output *out,
		      bool wants_command_line)
{
	struct database db = { .name = out->name,
			       .timeline = timeline,
			       .wants_command_line = wants_command_line };
	char *spool_path = NULL, *path = NULL;
	int err, spool = -1;

	/* SQLite must seek, so a pipe gets a copy. So does root, who trusts no path twice. */
	if (out->temp_name && geteuid()) {
		char *link = xasprintf("/proc/self/fd/%d", out->fd);

		path = realpath(link, NULL);
		free(link);
	}
	if (!path) {
		spool = spool__create(&spool_path);
		if (spool < 0)
			return spool;
		/* A name that starts with "file:" would be read as a URI. */
		path = xasprintf("%s%s", *spool_path == '/' ? "" : "./", spool_path);
	}
	/* Its count of the memory in use takes a lock for each row. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	database__check(&db, sqlite3_open_v2(path, &db.handle,
					     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
	if (spool_path)
		unlink(spool_path);
	err = write_database(&db, reader);
	for (int table = 0; table < TABLES; table++) {
		batch_of_rows__free(&db.batches[table]);
		vec_free(&db.written[table]);
	}
	sqlite3_close(db.handle);
	if (!err && spool_path)
		err = spool__copy(spool, out, NULL);
	close_fd(&spool);
	free(spool_path);
	free(path);
	return err;
}

int export_sqlite(struct timeline *timeline, struct trace_reader *reader, struct output *out)
{
	return write_file(timeline, reader, out, false);
}

int export_sqlite_with_command_line(struct timeline *timeline, struct trace_reader *reader,
				    struct output *out)
{
	return write_file(timeline, reader, out, true);
}
