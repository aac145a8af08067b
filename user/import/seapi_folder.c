// SPDX-License-Identifier: BSD-3-Clause
/*
 *   PREFIX-PID/process.dct
 *   PREFIX-PID/DOMAIN/TID[!CUT][-HALF].sea
 *
 * With a ring, a thread writes two halves in turn, and each overwrites what it held.
 */
#include "import/seapi_folder.h"

#include <glob.h>

#include "import/folder_files.h"
#include "import/scan.h"
#include "import/seapi_records.h"
#include "util/log.h"
#include "util/units.h"

#define PROCESS_FILE "process.dct"
#define SUFFIX ".sea"

struct sea_file {
	const char *path;
	size_t domain_end; /* of the folder in the path */
	size_t cut_end;	   /* where any ring's half follows */
	u32 tid;
	u64 first_time;
};

/* The folder's own name is no pattern. Finding nothing is no error. */
static int find_files(const char *folder, const char *pattern, int flags, glob_t *found)
{
	byte_vec whole = {};
	int result;

	for (const char *at = folder; *at; at++) {
		if (strchr("*?[\\", *at))
			vec_push(&whole, '\\');
		vec_push(&whole, *at);
	}
	vec_append(&whole, pattern, strlen(pattern) + 1);
	result = glob((const char *)whole.items, flags, NULL, found);
	vec_free(&whole);
	return result == GLOB_NOMATCH ? 0 : result;
}

static void find_processes(const char *path, glob_t *found)
{
	find_files(path, "/" PROCESS_FILE, 0, found);
	if (!found->gl_pathc)
		find_files(path, "/*/" PROCESS_FILE, 0, found);
}

bool is_seapi_folder(const char *path)
{
	glob_t found = {};
	bool is_found;

	find_processes(path, &found);
	is_found = found.gl_pathc;
	globfree(&found);
	return is_found;
}

static bool describe_file(struct sea_file *file, const char *path)
{
	char *name = strrchr(path, '/') + 1;
	size_t end = strlen(path) - strlen(SUFFIX);

	*file = (struct sea_file){ .path = path, .domain_end = name - 1 - path, .cut_end = end };
	if (path[end - 2] == '-' && strchr("01", path[end - 1]))
		file->cut_end -= 2;
	read_start_of_file(path, &file->first_time, sizeof(file->first_time));
	return scan_u32(&name, INT32_MAX, &file->tid);
}

static int compare_writers(const struct sea_file *a, const struct sea_file *b)
{
	return COMPARE(a->domain_end, b->domain_end) ?: memcmp(a->path, b->path, a->domain_end) ?:
	       COMPARE(a->tid, b->tid);
}

static int compare_files(const void *left, const void *right)
{
	const struct sea_file *a = left, *b = right;

	return compare_writers(a, b) ?: COMPARE(a->first_time, b->first_time) ?: strcmp(a->path, b->path);
}

/* Cuts follow one another without a gap, unless a ring has overwritten the start of one. */
static bool follows_gap(const struct sea_file *file, const struct sea_file *before)
{
	return file->path[file->cut_end] == '-' &&
	       (file->cut_end != before->cut_end ||
		memcmp(file->path, before->path, file->cut_end));
}

static int read_file(struct seapi_process *process, const struct sea_file *file)
{
	size_t start = strlen(process->folder) + 1;
	char *domain = xasprintf("%.*s", (int)(file->domain_end - start), file->path + start);
	int err = seapi_process__read(process, file->path, event_list__text(process->list, domain),
				      file->tid);

	free(domain);
	return err;
}

static int read_process(struct seapi_process *process)
{
	VEC(struct sea_file) files = {};
	glob_t found = {};
	int err = 0;

	if (find_files(process->folder, "/*/*" SUFFIX, GLOB_ERR, &found) ||
	    find_files(process->folder, "/.[!.]*/*" SUFFIX, GLOB_ERR | GLOB_APPEND, &found))
		err = fail(EIO, "cannot list the folders in %s; check their permissions",
			   process->folder);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct sea_file file;

		if (describe_file(&file, found.gl_pathv[i]))
			vec_push(&files, file);
		else
			log_warning("%s is left out, since its name tells no thread", file.path);
	}
	vec_sort(&files, compare_files);
	for (size_t i = 0; !err && i < files.count; i++) {
		const struct sea_file *file = &files.items[i];

		if (i && compare_writers(file, file - 1))
			seapi_process__break(process, false);
		else if (i && follows_gap(file, file - 1))
			seapi_process__break(process, true);
		err = read_file(process, file);
	}
	vec_free(&files);
	globfree(&found);
	return err;
}

/* A folder that has been renamed no longer tells its pid, and gets one that is made up. */
static u32 pid_of(const char *folder)
{
	char *at = strrchr(basename(folder), '-');
	u32 pid = 0;

	return at && scan_text(&at, "-") && scan_u32(&at, INT32_MAX, &pid) ? pid : 0;
}

/* Sums the processes' counts in `totals`. */
static int read_processes(const char *path, struct seapi_process *totals)
{
	glob_t found = {};
	int err = 0;

	find_processes(path, &found);
	for (size_t i = 0; !err && i < found.gl_pathc; i++) {
		struct seapi_process process = { .list = totals->list };
		char *folder;

		*strrchr(found.gl_pathv[i], '/') = '\0';
		folder = realpath(found.gl_pathv[i], NULL) ?: xstrdup(found.gl_pathv[i]);
		process.folder = folder;
		process.pid = pid_of(folder);
		err = read_process(&process);
		totals->strays += process.strays;
		totals->call_stacks += process.call_stacks;
		totals->damaged_files += process.damaged_files;
		seapi_process__deinit(&process);
		free(folder);
	}
	globfree(&found);
	return err;
}

static int finish(const char *name, struct transcript *transcript,
		  const struct seapi_process *totals)
{
	if (transcript__is_empty(transcript))
		return fail(ENODATA, "%s is a folder of Intel SEAPI's, but holds no events", name);
	if (totals->strays)
		log_warning(
			"%s: %s ends and arguments are left out, since their tasks began before the ring or the cut",
			name, format_count(totals->strays).text);
	if (totals->call_stacks)
		log_warning("%s: %s call stacks are left out, since they are bare addresses", name,
			    format_count(totals->call_stacks).text);
	return transcript__finish(transcript, NULL, !totals->damaged_files);
}

static bool holds_our_folders(const char *path)
{
	glob_t found = {};
	bool is_found;

	find_files(path, "/*/*.process", 0, &found);
	is_found = found.gl_pathc;
	globfree(&found);
	return is_found;
}

int import_seapi_folder(const char *path, const char *name, struct chunk_sink sink,
			struct clock_evidence *evidence)
{
	struct seapi_process totals = {};
	struct transcript *transcript;
	int err;

	if (holds_our_folders(path))
		return fail(
			EINVAL,
			"%s holds folders of both Intel SEAPI and seatrace; name one, or give them to 'seatrace merge'",
			name);
	totals.list = event_list__new(name, 0);
	transcript = transcript__new(sink, evidence);
	evidence->clock = CLOCK_NAME_RAW;
	err = read_processes(path, &totals);
	if (!err)
		err = event_list__write(totals.list, transcript);
	if (!err)
		err = finish(name, transcript, &totals);
	transcript__free(transcript);
	event_list__free(totals.list);
	return err;
}
