// SPDX-License-Identifier: BSD-3-Clause
#include "record/folder/save_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "record/session/session.h"
#include "util/file.h"
#include "util/log.h"

#define SAVE_TO_VARIABLE "INTEL_SEA_SAVE_TO"
#define FEATURES_VARIABLE "INTEL_SEA_FEATURES"
/* Deeper than any collector goes. */
#define MAX_DEPTH 8
/* A process that still runs can add a file while the folder is being emptied. */
#define REMOVAL_TRIES 10

static void add_feature(const char *word)
{
	const char *others = getenv(FEATURES_VARIABLE) ?: "";
	char *words = xasprintf("%s%s%s", others, *others ? " " : "", word);

	setenv(FEATURES_VARIABLE, words, 1);
	free(words);
}

static void tell_collectors(const char *folder, const struct session_options *options)
{
	/* The variable is the start of a name, to which each process adds its id. */
	char *prefix = xasprintf("%s/process", folder);

	setenv(SAVE_TO_VARIABLE, prefix, 1);
	free(prefix);
	if (options->sync)
		add_feature("sync");
	if (options->heap)
		add_feature("heap");
	if (options->start_paused)
		add_feature("paused");
}

int save_folder__make(struct save_folder *folder, const struct session_options *options,
		      const struct user *owner)
{
	char *path = xasprintf("%s/seatrace-XXXXXX", temporary_folder());
	int error;

	/* An absolute path, since the command may change its directory. */
	folder->path = mkdtemp(path) ? realpath(path, NULL) : NULL;
	error = errno;
	free(path);
	if (!folder->path)
		return fail(error, "cannot make a folder in %s: %s; choose another with TMPDIR",
			    temporary_folder(), strerror(error));
	if (owner->is_other && lchown(folder->path, owner->uid, owner->gid))
		return fail(errno, "cannot record as user %u: %s; --user needs root", owner->uid,
			    strerror(errno));
	tell_collectors(folder->path, options);
	folder->features = getenv(FEATURES_VARIABLE);
	descendants__init(&folder->writers, options->launch);
	return 0;
}

/* Follows no link, since the command can put anything here. */
static DIR *open_folder_at(int parent_fd, const char *name)
{
	int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (!folder)
		close_fd(&fd);
	return folder;
}

static const char *next_name(DIR *folder)
{
	const struct dirent *entry;

	while ((entry = readdir(folder)))
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			return entry->d_name;
	return NULL;
}

bool save_folder__is_empty(const struct save_folder *folder)
{
	DIR *entries = open_folder_at(AT_FDCWD, folder->path);
	bool is_empty = !entries || !next_name(entries);

	if (entries)
		closedir(entries);
	return is_empty;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static int remove_at(int parent_fd, const char *name, int depth)
{
	DIR *folder = depth < MAX_DEPTH ? open_folder_at(parent_fd, name) : NULL;
	int flags = folder ? AT_REMOVEDIR : 0;

	for (const char *inner; folder && (inner = next_name(folder));)
		remove_at(dirfd(folder), inner, depth + 1);
	if (folder)
		closedir(folder);
	return unlinkat(parent_fd, name, flags) && errno != ENOENT ? -errno : 0;
}

/*
 * A collector that starts later would make the folder again, and fill it for nobody. So while any
 * can start, an empty file takes its place.
 */
static void remove_folder(const char *path, bool has_writers)
{
	int err, tries = 0;

	do {
		err = remove_at(AT_FDCWD, path, 0);
		if (!err && has_writers && mknod(path, S_IFREG | 0600, 0))
			err = -errno;
	} while ((err == -ENOTEMPTY || err == -EEXIST) && ++tries < REMOVAL_TRIES);
	if (err)
		log_warning("cannot remove %s: %s; it is no longer needed", path, strerror(-err));
}

void save_folder__deinit(struct save_folder *folder)
{
	if (!folder->path)
		return;
	if (folder->is_needed && !save_folder__is_empty(folder))
		log_note("the ITT events are kept in %s; read them with 'seatrace report %s'",
			 folder->path, folder->path);
	else
		remove_folder(folder->path,
			      folder->writers.launch && descendants__remain(&folder->writers));
	descendants__deinit(&folder->writers);
	free(folder->path);
	*folder = (struct save_folder){};
}
