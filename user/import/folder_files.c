// SPDX-License-Identifier: BSD-3-Clause
#include "import/folder_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "util/file.h"
#include "util/log.h"
#include "wire/folder.h"

struct listing {
	folder_file_vec *files;
	u32 folder;
	const char *only_cut;
};

enum level {
	LEVEL_GIVEN,
	LEVEL_PROCESS,
	LEVEL_CUT
};

static bool parse_name(const char *name, struct folder_file *file)
{
	static const struct {
		const char *suffix;
		size_t numbers;
	} kinds[] = {
		[FILE_PROCESS] = { "process", 1 }, [FILE_PART] = { "part", 2 },
		[FILE_NAMES] = { "names", 1 },	   [FILE_LANE] = { "lane", 2 },
		[FILE_EVENTS] = { "events", 3 },
	};
	u32 numbers[3] = {};
	size_t count = 0;

	for (char *end; count < ARRAY_SIZE(numbers) && *name >= '0' && *name <= '9';
	     name = end + 1) {
		numbers[count++] = strtoul(name, &end, 10);
		if (*end != '.')
			return false;
	}
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		if (count != kinds[kind].numbers || strcmp(name, kinds[kind].suffix) != 0)
			continue;
		file->kind = kind;
		file->image = numbers[0];
		file->part = kind == FILE_LANE ? 0 : numbers[1];
		file->lane = kind == FILE_LANE ? numbers[1] : numbers[2];
		return true;
	}
	return false;
}

static bool is_cut(const char *name)
{
	return !strncmp(name, FOLDER_CUT_PREFIX, strlen(FOLDER_CUT_PREFIX));
}

static bool ends_in_pid(const char *name)
{
	const char *dash = strrchr(name, '-');

	return dash && dash[1] && !dash[1 + strspn(dash + 1, "0123456789")];
}

// NOLINTNEXTLINE(misc-no-recursion): three levels at most
static int list(struct listing *listing, const char *path, enum level level, u32 folder)
{
	bool is_in_other_cut = listing->only_cut && strcmp(path, listing->only_cut) != 0;
	DIR *dir = opendir(path);
	struct dirent *entry;

	if (!dir)
		return -errno;
	while ((entry = readdir(dir))) {
		struct folder_file file = { .path = xasprintf("%s/%s", path, entry->d_name),
					    .folder = folder,
					    .is_in_other_cut = is_in_other_cut };
		int err = 0;

		if (parse_name(entry->d_name, &file)) {
			vec_push(listing->files, file);
			continue;
		}
		if (level == LEVEL_GIVEN && ends_in_pid(entry->d_name))
			err = list(listing, file.path, LEVEL_PROCESS, ++listing->folder);
		else if (level == LEVEL_PROCESS && is_cut(entry->d_name))
			err = list(listing, file.path, LEVEL_CUT, folder);
		if (err && err != -ENOTDIR)
			log_warning("%s is left out: %s", file.path, strerror(-err));
		free(file.path);
	}
	closedir(dir);
	return 0;
}

static int compare_files(const void *left, const void *right)
{
	const struct folder_file *a = left, *b = right;

	return COMPARE(a->folder, b->folder) ?: COMPARE(a->image, b->image) ?:
	       COMPARE(MIN(a->kind, FILE_LANE), MIN(b->kind, FILE_LANE)) ?:
	       COMPARE(a->lane, b->lane) ?: COMPARE(a->kind, b->kind) ?: COMPARE(a->part, b->part);
}

static bool is_process_folder(const char *path)
{
	struct folder_file file = { .kind = FILE_EVENTS };
	DIR *dir = opendir(path);
	struct dirent *entry;

	while (dir && file.kind != FILE_PROCESS && (entry = readdir(dir)))
		parse_name(entry->d_name, &file);
	if (dir)
		closedir(dir);
	return file.kind == FILE_PROCESS;
}

int folder_files__list(const char *path, folder_file_vec *files)
{
	char *real = realpath(path, NULL), *name = real ? strrchr(real, '/') : NULL;
	char *parent = name ? xasprintf("%.*s", (int)(name - real), real) : NULL;
	struct listing listing = { .files = files };
	int err;

	if (is_process_folder(path)) {
		err = list(&listing, path, LEVEL_PROCESS, 0);
	} else if (name && is_cut(name + 1) && is_process_folder(parent)) {
		listing.only_cut = real;
		err = list(&listing, parent, LEVEL_PROCESS, 0);
	} else {
		err = list(&listing, path, LEVEL_GIVEN, 0);
	}
	free(parent);
	free(real);
	vec_sort(files, compare_files);
	return err ? fail(-err, "cannot read the folder %s: %s", path, strerror(-err)) : 0;
}

void folder_files__free(folder_file_vec *files)
{
	vec_for_each(file, files)
		free(file->path);
	vec_free(files);
}

int open_regular_file(const char *path)
{
	struct stat status;
	int fd;

	if (stat(path, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -EINVAL;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return fd < 0 ? -errno : fd;
}

ssize_t read_start_of_file(const char *path, void *data, size_t size)
{
	int fd = open_regular_file(path);
	ssize_t result = fd < 0 ? fd : pread_fully(fd, data, size, 0);

	close_fd(&fd);
	return result;
}
