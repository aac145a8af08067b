// SPDX-License-Identifier: BSD-3-Clause
#include "flight/dump.h"

#include <pthread.h>

#include "flight/single_file.h"
#include "record/session/stall_watch.h"
#include "store/builder.h"
#include "util/log.h"
#include "util/units.h"

struct dump {
	struct trace_files *files;
	struct chunk_list opening;
	VEC(struct round *) rounds;
	char *reason; /* NULL for the last one, which becomes FILE */
	struct trace_writer writer;
	char *temporary_name; /* NULL for a stream */
	pthread_t thread;
	bool has_thread;
	bool is_done;
	int err;
};

static int open_file(struct dump *dump)
{
	struct trace_files *files = dump->files;

	dump->writer.fd = files->stream >= 0
				  ? trace_files__create(files)
				  : trace_files__create_temporary(files, &dump->temporary_name);
	return MIN(dump->writer.fd, 0);
}

static int close_file(struct dump *dump)
{
	const char *name = dump->temporary_name;
	int err = close_trace_writer(&dump->writer), naming_err;

	if (!name)
		return err;
	/* The buffer goes with the last dump, so a part of that one is better than nothing. */
	if (dump->reason)
		naming_err = err ?: trace_files__number(dump->files, name);
	else
		naming_err = dump->writer.size ? trace_files__install(dump->files, name) : err;
	if (naming_err && !dump->reason && dump->writer.size)
		log_note("the trace is in the same folder, as %s", name);
	else if (naming_err)
		trace_files__remove(dump->files, name);
	return err ?: naming_err;
}

/* Opening and closing can hang as well, so they too happen where the watch sees them. */
static int write_chunk(void *context, const struct chunk *chunk)
{
	struct dump *dump = context;
	struct chunk_sink file = trace_writer__sink(&dump->writer);
	int err = chunk->header.kind == CHUNK_HOST ? open_file(dump) : 0;

	if (err)
		return err;
	err = chunk_sink__write(&file, chunk);
	return err || chunk->header.kind == CHUNK_END ? close_file(dump) : 0;
}

static int write_rounds(const struct dump *dump, struct chunk_sink sink)
{
	int err = chunk_list__write(&dump->opening, &sink);
	bool has_end = false;
	s64 end = 0;

	vec_for_each(round, &dump->rounds) {
		err = err ?: chunk_list__write(&(*round)->list, &sink);
		end = MAX(end, (*round)->end);
		has_end = (*round)->is_last;
	}
	return err || has_end ? err : write_end_chunk(&sink, end);
}

/* The session's watch sees only what goes into the buffer, so a dump has one of its own. */
static int write_watched(struct dump *dump)
{
	char *name = xasprintf(dump->reason ? "a dump of %s" : "%s", dump->files->name);
	struct chunk_sink sink = { write_chunk, dump };
	struct stall_watch *watch = NULL;
	int err;

	dump->writer.name = name;
	if (dump->reason)
		dump->writer.advice = "free some space, or keep less with --flight or --keep";
	if (!stall_watch__new(sink, "the dump waits for it", &watch))
		sink = stall_watch__sink(watch);
	err = write_rounds(dump, sink);
	stall_watch__free(watch);
	free(name);
	return err;
}

static void *work(void *context)
{
	struct dump *dump = context;
	struct trace_files *files = dump->files;

	dump->err = write_watched(dump);
	if (dump->reason && dump->err)
		log_warning("this dump is lost, and recording goes on: %s", dump->reason);
	else if (dump->reason)
		log_note("wrote %s to %s.%" PRIu64 ": %s", format_size(dump->writer.size).text,
			 files->path, files->number, dump->reason);
	__atomic_store_n(&dump->is_done, true, __ATOMIC_RELEASE);
	return NULL;
}

struct dump *dump__start(struct trace_files *files, struct past *past, struct round *oldest,
			 const char *const *facts, char *reason)
{
	struct dump *dump = xcalloc(1, sizeof(*dump));

	dump->files = files;
	dump->reason = reason;
	past__write(past, facts, (struct chunk_sink){ chunk_list__add, &dump->opening });
	for (struct round *round = oldest; round; round = round->next) {
		round->users++;
		vec_push(&dump->rounds, round);
	}
	dump->has_thread = !pthread_create(&dump->thread, NULL, work, dump);
	if (!dump->has_thread)
		work(dump);
	return dump;
}

bool dump__is_done(const struct dump *dump)
{
	return __atomic_load_n(&dump->is_done, __ATOMIC_ACQUIRE);
}

int dump__finish(struct dump *dump, u64 *size)
{
	int err;

	if (dump->has_thread)
		pthread_join(dump->thread, NULL);
	err = dump->err;
	*size = dump->writer.size;
	vec_for_each(round, &dump->rounds)
		round__release(*round);
	vec_free(&dump->rounds);
	chunk_list__deinit(&dump->opening);
	free(dump->temporary_name);
	free(dump->reason);
	free(dump);
	return err;
}
