// SPDX-License-Identifier: BSD-3-Clause
#include "record/session/trace_file.h"

#include <dirent.h>
#include <fcntl.h>

#include "store/reader.h"
#include "util/log.h"
#include "util/units.h"
#include "util/vec.h"

typedef VEC(u64) number_vec;

static int cannot_write(const struct trace_files *files, int error)
{
	if (error == -PLACE_REFUSED)
		return PLACE_REFUSED;
	return fail(error, "cannot write %s: %s; choose another place with -o", files->name,
		    strerror(error));
}

static int open_standard_output(struct trace_files *files)
{
	files->name = "standard output";
	if (isatty(STDOUT_FILENO))
		return fail(
			EINVAL,
			"a trace is binary and standard output is a terminal; redirect it, or name a file with -o");
	files->stream = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	return files->stream < 0 ? cannot_write(files, errno) : 0;
}

/* FILE is moved only once the command runs, which is too late to learn that it cannot be. */
static int check_movable(const struct trace_files *files)
{
	struct stat file, folder;

	if (!place__stat(&files->place, &file) || fstat(files->place.folder, &folder))
		return 0;
	if (folder.st_mode & S_ISVTX && file.st_uid != geteuid() && folder.st_uid != geteuid() &&
	    geteuid())
		return fail(
			EPERM,
			"cannot move %s aside: it belongs to user %u; choose another place with -o",
			files->path, file.st_uid);
	return 0;
}

int trace_files__init(struct trace_files *files, const char *path, const struct user *owner)
{
	struct place *place = &files->place;
	struct stat file;
	int err;

	*files = (struct trace_files){ .path = path, .name = path, .owner = owner, .stream = -1 };
	if (!strcmp(path, "-"))
		return open_standard_output(files);
	err = place__find(place, path, LAST_LINK_FOLLOW);
	if (err == PLACE_REFUSED)
		return err;
	if (!err && place__stat(place, &file) && (place->is_descriptor || !S_ISREG(file.st_mode))) {
		files->stream = place__open_existing(place);
		return files->stream < 0 ? cannot_write(files, errno) : 0;
	}
	/* A link to a file is set aside as a file would be. */
	place__deinit(place);
	err = place__find(place, path, LAST_LINK_KEEP);
	return err ? cannot_write(files, -err) : check_movable(files);
}

void trace_files__deinit(struct trace_files *files)
{
	if (!files->path)
		return;
	if (files->waiting_name)
		trace_files__remove(files, files->waiting_name);
	free(files->waiting_name);
	/* That a trace becomes FILE.old is nothing to remark on. */
	if (files->kept.older || !files->replaced_trace)
		kept_files__show(&files->kept, files->path);
	close_fd(&files->stream);
	place__deinit(&files->place);
}

static int give_to_owner(const struct trace_files *files, int fd)
{
	const struct user *owner = files->owner;

	if (fd < 0)
		return cannot_write(files, errno);
	if (owner->is_other && fchown(fd, owner->uid, owner->gid))
		log_warning("cannot give %s to user %u: %s", files->path, owner->uid,
			    strerror(errno));
	return fd;
}

static int install_waiting(struct trace_files *files)
{
	int err = files->waiting_name ? trace_files__install(files, files->waiting_name) : 0;

	if (!err) {
		free(files->waiting_name);
		files->waiting_name = NULL;
	}
	return err;
}

int trace_files__commit(struct trace_files *files)
{
	files->is_tentative = false;
	return install_waiting(files);
}

int trace_files__create(struct trace_files *files)
{
	int fd = files->stream, err;

	files->stream = -1;
	if (fd >= 0)
		return fd;
	fd = trace_files__create_temporary(files, &files->waiting_name);
	if (fd < 0 || files->is_tentative)
		return fd;
	err = install_waiting(files);
	if (!err)
		return fd;
	close(fd);
	return err;
}

int trace_files__create_temporary(struct trace_files *files, char **name)
{
	return give_to_owner(files, place__create_temporary(&files->place, name));
}

static bool is_trace(const struct trace_files *files, const char *name)
{
	return is_trace_file(files->place.folder, name, AT_SYMLINK_NOFOLLOW);
}

int trace_files__install(struct trace_files *files, const char *name)
{
	bool was_trace = is_trace(files, files->place.name);
	struct kept_files kept;
	int err = replace_keeping(&files->place, name, &kept);

	if (err)
		return cannot_write(files, -err);
	if (kept.has_old) {
		files->kept = kept;
		files->replaced_trace = was_trace;
	}
	return 0;
}

void trace_files__drop_older(struct trace_files *files)
{
	char *older;

	if (!files->kept.older || !files->replaced_trace || files->keeps_all)
		return;
	older = kept_name(files->place.name, files->kept.older);
	if (is_trace(files, older)) {
		trace_files__remove(files, older);
		files->kept.older = 0;
	}
	free(older);
}

void trace_files__remove(struct trace_files *files, const char *name)
{
	unlinkat(files->place.folder, name, 0);
}

static int newest_first(const void *left, const void *right)
{
	return COMPARE(*(const u64 *)right, *(const u64 *)left);
}

static number_vec list_numbers(const struct place *place)
{
	int fd = openat(place->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	size_t length = strlen(place->name);
	const struct dirent *entry;
	number_vec numbers = {};
	s64 number;

	if (!folder) {
		close_fd(&fd);
		return numbers;
	}
	while ((entry = readdir(folder)))
		if (!strncmp(entry->d_name, place->name, length) && entry->d_name[length] == '.' &&
		    entry->d_name[length + 1] != '0' &&
		    parse_integer(entry->d_name + length + 1, 1, INT64_MAX / 2, &number))
			vec_push(&numbers, number);
	closedir(folder);
	vec_sort(&numbers, newest_first);
	return numbers;
}

/* Whatever else has such a name, a link included, is not ours to remove. */
static void remove_surplus(struct trace_files *files, const number_vec *older)
{
	u64 count = 1;

	vec_for_each(number, older) {
		char *name = xasprintf("%s.%" PRIu64, files->place.name, *number);

		if (is_trace(files, name) && ++count > files->keep)
			trace_files__remove(files, name);
		free(name);
	}
}

static void announce(const struct trace_files *files)
{
	char *path = xasprintf("%s.%" PRIu64, files->path, files->number);

	files->on_numbered(files->context, path);
	free(path);
}

int trace_files__number(struct trace_files *files, const char *name)
{
	number_vec older = list_numbers(&files->place);
	int err;

	if (older.count)
		files->number = MAX(files->number, older.items[0]);
	do {
		char *numbered = xasprintf("%s.%" PRIu64, files->place.name, ++files->number);

		err = rename_to_new(files->place.folder, name, numbered);
		free(numbered);
	} while (err == -EEXIST);
	if (err)
		log_error("cannot make %s.%" PRIu64 ": %s; choose another place with -o",
			  files->path, files->number, strerror(-err));
	else if (files->keep)
		remove_surplus(files, &older);
	if (!err && files->on_numbered)
		announce(files);
	vec_free(&older);
	return err;
}
