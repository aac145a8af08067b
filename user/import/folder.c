// SPDX-License-Identifier: BSD-3-Clause
#include "import/folder.h"

#include "import/folder_import.h"
#include "symbols/code_names.h"
#include "util/file.h"
#include "util/log.h"

/* Points that are closer would make a slope out of the noise in reading them. */
#define POINT_GAP (50 * NS_PER_MS)

void folder_import__damaged(struct folder_import *import, const char *path, const char *why)
{
	log_warning("%s is damaged: %s; the rest of the folder is read", path, why);
	import->is_damaged = true;
}

bool folder_import__read(struct folder_import *import, const char *path, void *data, size_t size)
{
	ssize_t result = read_start_of_file(path, data, size);

	/* A process that is killed can leave an empty file, and a ring can remove one. */
	if (result && result != -ENOENT && result != (ssize_t)size)
		folder_import__damaged(import, path,
				       result < 0 ? strerror((int)-result) : "it is too short");
	return result == (ssize_t)size;
}

void folder_import__add_point(struct folder_import *import, const struct clock_point *point)
{
	const struct folder_part *first = import->windows.items;
	u64 end = first[import->windows.count - 1].end.monotonic;
	struct clock_point *kept;

	if (!point->monotonic || point->monotonic < first->start.monotonic ||
	    (end && point->monotonic > end))
		return;
	kept = map__get_or_make(&import->points, point->monotonic / POINT_GAP, sizeof(*kept));
	if (!kept->monotonic || point->monotonic < kept->monotonic)
		*kept = *point;
	if (point->monotonic > import->last_point.monotonic)
		import->last_point = *point;
	import->start = MIN(import->start, point->monotonic);
	import->end = MAX(import->end, point->monotonic);
}

static int compare_points(const void *left, const void *right)
{
	return COMPARE(((const struct clock_point *)left)->monotonic,
		       ((const struct clock_point *)right)->monotonic);
}

/* The first, the last, and those between that are well apart. */
static int write_points(const struct folder_import *import, const struct chunk_sink *sink)
{
	u64 last = import->last_point.monotonic, previous = 0;
	VEC(struct clock_point) points = {};
	int err = 0;

	map_for_each(entry, &import->points)
		vec_push(&points, *(struct clock_point *)entry->value);
	vec_sort(&points, compare_points);
	vec_for_each(point, &points) {
		if (err || (previous && (point->monotonic - previous < POINT_GAP ||
					 last - point->monotonic < POINT_GAP)))
			continue;
		previous = point->monotonic;
		err = write_clock_chunk(sink, point, previous);
	}
	vec_free(&points);
	return err ?: last > previous ? write_clock_chunk(sink, &import->last_point, last) : 0;
}

int folder_import__add_thread(struct folder_import *import, u32 tid, const char *comm)
{
	struct record_task task = { .head = { RECORD_HEAD(RECORD_EXISTS, task), tid,
					      import->windows.items->start.monotonic
						      ?: import->process.started.monotonic },
				    .pid = import->process.pid,
				    .parent_pid = import->process.parent_pid,
				    .flags = TASK_IS_TARGET };

	memcpy(task.comm, comm, sizeof(task.comm) - 1);
	return chunk_builder__add(&import->definitions, &task.head);
}

static int open_code(void *context, u32 pid, const char *path)
{
	return open_regular_file(path);
}

static int add_symbol(void *context, const struct record *record)
{
	return chunk_builder__add(&((struct folder_import *)context)->definitions, record);
}

static int add_names(struct folder_import *import, const char *path)
{
	struct record_names *names = xcalloc(1, sizeof(*names) + NAME_BLOCK_SIZE);
	int fd = open_regular_file(path), err = 0;
	ssize_t size = fd;

	for (off_t at = 0; fd >= 0 && !err && at < NAME_TABLE_MAX_SIZE; at += NAME_BLOCK_SIZE) {
		size = pread_fully(fd, names->entries, NAME_BLOCK_SIZE, at);
		if (size < 8 || !names->entries[0])
			break;
		names->head = (struct record){ RECORD_NAMES, (sizeof(*names) + size) / 8, 0,
					       import->windows.items->start.monotonic
						       ?: import->process.started.monotonic };
		names->pid = import->process.pid;
		names->image = import->image;
		err = chunk_builder__add(&import->definitions, &names->head)
			      ?: code_namer__read(import->namer, names);
	}
	if (size < 0)
		folder_import__damaged(import, path, strerror((int)-size));
	close_fd(&fd);
	free(names);
	return err;
}

static void add_window(struct folder_import *import, const struct folder_file *file)
{
	struct folder_part part;

	if (file->is_in_other_cut || !folder_import__read(import, file->path, &part, sizeof(part)))
		return;
	if (!file->part)
		part.start = (struct clock_point){};
	if (import->windows.count) {
		struct clock_point *end = &import->windows.items[import->windows.count - 1].end;

		if (!end->monotonic || end->monotonic >= part.start.monotonic) {
			*end = part.end;
			return;
		}
	}
	vec_push(&import->windows, part);
}

static int add_loss(struct folder_import *import)
{
	const struct folder_process *process = &import->process;
	struct record_loss loss = { .head = { RECORD_HEAD(RECORD_LOSS, loss) },
				    .count = import->lost,
				    .what = LOSS_ITT };

	if (process->error)
		log_warning("process %u stopped recording early: %s", process->pid,
			    strerror((int)process->error));
	if (!loss.count)
		return 0;
	loss.head.time = process->first_loss ?: MAX(import->end, process->started.monotonic);
	loss.until = MAX(loss.head.time, process->last_loss);
	import->start = MIN(import->start, loss.head.time);
	import->end = MAX(import->end, loss.until);
	return chunk_builder__add(&import->events, &loss.head)
		       ?: chunk_builder__flush(&import->events);
}

/* `file` and those after it, up to `end`, follow the process's own. */
static int add_image(struct folder_import *import, const struct folder_file *file,
		     const struct folder_file *end)
{
	const struct folder_process *process = &import->process;
	bool has_parts = file < end && file->kind == FILE_PART;
	int err;

	import->image++;
	import->windows.count = 0;
	import->lost = process->lost;
	for (; file < end && file->kind == FILE_PART; file++)
		add_window(import, file);
	if (!has_parts || (!import->windows.count && !file[-1].is_in_other_cut))
		vec_push(&import->windows, (struct folder_part){});
	if (!import->windows.count)
		return 0;
	folder_import__add_point(import, &process->started);
	folder_import__add_point(import, &process->ended);
	vec_for_each(window, &import->windows) {
		folder_import__add_point(import, &window->start);
		folder_import__add_point(import, &window->end);
	}
	err = folder_import__add_thread(import, process->pid, process->comm);
	while (!err && file < end) {
		size_t count = 1;

		while (file->kind >= FILE_LANE && file + count < end &&
		       file[count].lane == file->lane)
			count++;
		if (file->kind == FILE_NAMES)
			err = add_names(import, file->path);
		else if (file->kind >= FILE_LANE)
			err = folder_import__add_lane(import, file, count);
		file += count;
	}
	return err ?: add_loss(import);
}

/* Returns why the file cannot be used, or NULL. */
static const char *read_process(const struct folder_file *file, struct folder_process *process)
{
	ssize_t size;

	if (file->kind != FILE_PROCESS)
		return "the file that describes its process is missing";
	size = read_start_of_file(file->path, process, sizeof(*process));
	if (size < 0)
		return strerror((int)-size);
	if (!size)
		return "it is empty, as when the disk was full";
	if ((size_t)size < offsetof(struct folder_process, clock) ||
	    memcmp(process->magic, FOLDER_MAGIC, sizeof(process->magic)) != 0)
		return "it does not describe a process";
	/* Nothing after the version need be as we know it, not even the size. */
	if (process->version > FOLDER_VERSION)
		return "its format is newer than this seatrace reads, so use a newer seatrace";
	if (size != sizeof(*process) || !process->version)
		return "it does not describe a process";
	process->facts[sizeof(process->facts) - 1] = '\0';
	return NULL;
}

static bool same_boot(const struct folder_process *a, const struct folder_process *b)
{
	/* A process that cannot see /proc does not know. */
	return !*a->boot_id || !*b->boot_id || !memcmp(a->boot_id, b->boot_id, sizeof(a->boot_id));
}

/* Finds the first process of the latest boot, since clocks start afresh with each. */
static bool find_first_process(const folder_file_vec *files, struct folder_process *first)
{
	struct folder_process process;
	bool is_found = false;

	vec_for_each(file, files) {
		if (read_process(file, &process))
			continue;
		if (!is_found || (same_boot(first, &process)
					  ? process.started.monotonic < first->started.monotonic
					  : process.started.real > first->started.real))
			*first = process;
		is_found = true;
	}
	return is_found;
}

static int add_images(struct folder_import *import, const folder_file_vec *files,
		      const struct folder_process *first)
{
	const struct folder_file *file = files->items, *end = file + files->count, *next;
	int err = 0;

	for (; !err && file < end; file = next) {
		const char *fault = read_process(file, &import->process);

		for (next = file + 1;
		     next < end && next->folder == file->folder && next->image == file->image;)
			next++;
		if (fault)
			folder_import__damaged(import, file->path, fault);
		else if (!same_boot(first, &import->process))
			log_warning("%s is left out: it is from another boot or machine",
				    file->path);
		else
			err = add_image(import, file + 1, next);
	}
	return err ?: chunk_builder__flush(&import->definitions);
}

static int write_host(const struct chunk_sink *sink, u64 start, const struct folder_process *first)
{
	const char *end = first->facts + sizeof(first->facts);
	char *boot = xasprintf("boot=%.*s", (int)sizeof(first->boot_id), first->boot_id);
	VEC(const char *) facts = {};
	int err;

	for (const char *fact = first->facts; fact < end && *fact; fact += strlen(fact) + 1)
		vec_push(&facts, fact);
	*strchrnul(boot, '\n') = '\0';
	vec_push(&facts, boot);
	vec_push(&facts, "sched=none");
	vec_push(&facts, NULL);
	err = write_host_chunk(sink, start, facts.items);
	vec_free(&facts);
	free(boot);
	return err;
}

static int import_files(const folder_file_vec *files, const struct folder_process *first,
			struct chunk_sink sink)
{
	struct folder_import import = { .start = UINT64_MAX };
	int err;

	chunk_builder__init(&import.definitions, sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	chunk_builder__init(&import.events, sink, CHUNK_EVENTS, CHUNK_NO_CPU);
	import.namer = code_namer__new((struct code_namer_hooks){ &import, open_code, add_symbol });
	err = add_images(&import, files, first);
	err = err ?: write_host(&sink, MIN(import.start, import.end), first);
	err = err ?: write_points(&import, &sink);
	if (!err && !import.is_damaged)
		err = write_end_chunk(&sink, import.end);
	code_namer__free(import.namer);
	chunk_builder__deinit(&import.events);
	chunk_builder__deinit(&import.definitions);
	map__free_values(&import.points);
	vec_free(&import.windows);
	return err;
}

int import_folder(const char *path, struct chunk_sink sink)
{
	struct folder_process first;
	folder_file_vec files = {};
	int err = folder_files__list(path, &files);

	if (!err && find_first_process(&files, &first))
		err = import_files(&files, &first, sink);
	else if (!err && files.count)
		err = fail(EINVAL, "cannot read %s: %s", files.items->path,
			   read_process(files.items, &first) ?: "it is being written");
	else if (!err)
		err = fail(ENOENT,
			   "%s holds no recording; name a folder PREFIX-PID that "
			   "INTEL_SEA_SAVE_TO=PREFIX made, or the folder around it",
			   path);
	folder_files__free(&files);
	return err;
}
