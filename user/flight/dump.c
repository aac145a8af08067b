// SPDX-License-Identifier: BSD-3-Clause
#include "flight/dump.h"

#include "flight/single_file.h"
#include "record/stall_watch.h"
#include "store/builder.h"
#include "util/log.h"
#include "util/units.h"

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
static int write_to(struct dump *dump, int fd)
{
	char *name = xasprintf(dump->reason ? "a dump of %s" : "%s", dump->files->name);
	struct trace_writer writer = { .fd = fd, .name = name };
	struct stall_watch *watch = NULL;
	struct chunk_sink sink = trace_writer__sink(&writer);
	int err;

	if (dump->reason)
		writer.advice = "free some space, or keep less with --flight or --keep";
	if (!stall_watch__new(sink, "the dump waits for it", &watch))
		sink = stall_watch__sink(watch);
	write_rounds(dump, sink);
	stall_watch__free(watch);
	dump->size = writer.size;
	err = close_trace_writer(&writer);
	free(name);
	return err;
}

static int write_file(struct dump *dump)
{
	struct trace_files *files = dump->files;
	char *name;
	int fd = trace_files__create_temporary(files, &name), err, naming_err;

	if (fd < 0)
		return fd;
	err = write_to(dump, fd);
	/* The buffer goes with the last dump, so a part of that one is better than nothing. */
	if (dump->reason)
		naming_err = err ?: trace_files__number(files, name);
	else
		naming_err = dump->size ? trace_files__install(files, name) : err;
	if (naming_err)
		trace_files__remove(files, name);
	free(name);
	return err ?: naming_err;
}

static void *work(void *context)
{
	struct dump *dump = context;
	struct trace_files *files = dump->files;

	dump->err =
		files->stream >= 0 ? write_to(dump, trace_files__create(files)) : write_file(dump);
	if (dump->reason && dump->err)
		log_warning("this dump is lost, and recording goes on: %s", dump->reason);
	else if (dump->reason)
		log_note("wrote %s to %s.%" PRIu64 ": %s", format_size(dump->size).text,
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
	*size = dump->size;
	vec_for_each(round, &dump->rounds)
		round__release(*round);
	vec_free(&dump->rounds);
	chunk_list__deinit(&dump->opening);
	free(dump->reason);
	free(dump);
	return err;
}
