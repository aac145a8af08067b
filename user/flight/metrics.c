// SPDX-License-Identifier: BSD-3-Clause
#include "flight/metrics.h"

#include <fcntl.h>
#include <pthread.h>

#include "flight/task_metrics.h"
#include "util/file.h"
#include "util/log.h"

#define PERIOD (5 * NS_PER_S)
/* node_exporter runs as a user of its own. */
#define MODE 0644

struct metrics {
	const char *path;
	const struct trace_files *files;
	struct destination *destination;
	struct place place;
	struct task_metrics *tasks;
	struct dump_counts dumps;
	s64 due;
	pthread_t thread; /* writes `text`, so that a slow disk loses no event */
	bool has_thread;
	/* The rest is the thread's, while there is one. */
	struct output text;
	struct stat ours; /* the file that was last written */
	bool is_failing;
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static int install(struct metrics *metrics, const char *name)
{
	const struct place *place = &metrics->place;
	struct kept_files kept;
	struct stat file;
	int err;

	if ((place__stat(place, &file) && is_same_file(&file, &metrics->ours)) ||
	    is_derived(place->folder, place->name))
		return renameat(place->folder, name, place->folder, place->name) ? -errno : 0;
	err = replace_keeping(place, name, &kept);
	kept_files__show(&kept, metrics->path);
	return err;
}

static int replace_file(struct metrics *metrics)
{
	const struct user *owner = metrics->files->owner;
	const struct output *text = &metrics->text;
	struct stat written;
	char *name;
	int fd = place__create_temporary(&metrics->place, &name), err;

	if (fd < 0)
		return -errno;
	err = write_fully(fd, text->buffer, text->next - text->buffer);
	mark_as_derived(fd);
	if (!err && (fchmod(fd, MODE) || fstat(fd, &written) ||
		     (owner->is_other && fchown(fd, owner->uid, owner->gid))))
		err = -errno;
	if (close(fd) && !err)
		err = -errno;
	if (!err)
		err = install(metrics, name);
	if (err)
		unlinkat(metrics->place.folder, name, 0);
	else
		metrics->ours = written;
	free(name);
	return err;
}

static void *write_text(void *context)
{
	struct metrics *metrics = context;
	int err = replace_file(metrics);

	if (err && !metrics->is_failing)
		log_warning("cannot update %s: %s; recording goes on, and so do the attempts",
			    metrics->path, strerror(-err));
	metrics->is_failing = err;
	return NULL;
}

static void print_text(struct metrics *metrics)
{
	metrics->text.next = metrics->text.buffer;
	task_metrics__print(metrics->tasks, &metrics->dumps, &metrics->text);
}

static int write_chunk(void *context, const struct chunk *chunk)
{
	struct metrics *metrics = context;
	int err = metrics->destination->write(metrics->destination, chunk);
	s64 now = (s64)chunk->header.last_ns;

	task_metrics__feed(metrics->tasks, chunk);
	if (chunk->header.kind != CHUNK_CLOCK || now < metrics->due ||
	    metrics->files->is_tentative ||
	    (metrics->has_thread && pthread_tryjoin_np(metrics->thread, NULL)))
		return err;
	metrics->due = now + PERIOD;
	print_text(metrics);
	metrics->has_thread = !pthread_create(&metrics->thread, NULL, write_text, metrics);
	return err;
}

struct chunk_sink metrics__sink(struct metrics *metrics)
{
	return (struct chunk_sink){ write_chunk, metrics };
}

static bool is_place_of_trace(const struct place *place, const struct trace_files *files)
{
	struct stat folder, traces;

	return files->stream < 0 && !strcmp(place->name, files->place.name) &&
	       !fstat(place->folder, &folder) && !fstat(files->place.folder, &traces) &&
	       is_same_file(&folder, &traces);
}

/* What is wrong with the path is told now, and not in a log that nobody reads. */
static int find_place(struct metrics *metrics)
{
	struct place *place = &metrics->place;
	int err = place__find(place, metrics->path, LAST_LINK_FOLLOW), fd;
	struct stat file;
	char *name;

	if (err == PLACE_REFUSED)
		return err;
	if (!err && (place->is_descriptor || is_place_of_trace(place, metrics->files) ||
		     (place__stat(place, &file) && !S_ISREG(file.st_mode))))
		return fail(EINVAL, "--metrics needs a regular file of its own, which %s is not",
			    metrics->path);
	fd = err ? -1 : place__create_temporary(place, &name);
	if (fd < 0) {
		err = err ?: -errno;
		return fail(-err,
			    "cannot create %s: %s; give --metrics a folder that can be written",
			    metrics->path, strerror(-err));
	}
	close(fd);
	unlinkat(place->folder, name, 0);
	free(name);
	return 0;
}

int metrics__new(const char *path, const struct trace_files *files, struct destination *destination,
		 struct metrics **result)
{
	struct metrics *metrics = *result = xmalloc(sizeof(*metrics));

	*metrics = (struct metrics){ path, files, destination, .tasks = task_metrics__new() };
	output__open_memory(&metrics->text);
	destination->counts = &metrics->dumps;
	return find_place(metrics);
}

void metrics__finish(struct metrics *metrics)
{
	if (!metrics)
		return;
	if (metrics->has_thread)
		pthread_join(metrics->thread, NULL);
	if (!metrics->files->is_tentative) {
		print_text(metrics);
		write_text(metrics);
	}
	task_metrics__free(metrics->tasks);
	output__discard(&metrics->text);
	place__deinit(&metrics->place);
	free(metrics);
}
