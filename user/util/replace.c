// SPDX-License-Identifier: BSD-3-Clause
#include "util/replace.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include "util/log.h"

#define MARK_NAME "user.seatrace.derived"

struct mark {
	char text[64];
};

/* An attribute outlives `tracer > FILE`, so it names the contents that it was made for. */
static struct mark mark_for(const struct stat *file)
{
	struct mark mark;

	snprintf(mark.text, sizeof(mark.text), "%jd %jd.%09ld", (intmax_t)file->st_size,
		 (intmax_t)file->st_mtim.tv_sec, file->st_mtim.tv_nsec);
	return mark;
}

void mark_as_derived(int fd)
{
	struct stat file;
	struct mark mark;

	if (fstat(fd, &file))
		return;
	mark = mark_for(&file);
	fsetxattr(fd, MARK_NAME, mark.text, strlen(mark.text), 0);
}

bool is_derived(int folder, const char *name)
{
	struct mark found = {};
	struct stat file;
	int fd;

	/* Opening a device or a FIFO can have effects. */
	if (fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) || !S_ISREG(file.st_mode))
		return false;
	fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return false;
	fgetxattr(fd, MARK_NAME, found.text, sizeof(found.text) - 1);
	close(fd);
	return !strcmp(found.text, mark_for(&file).text);
}

int rename_to_new(int folder, const char *from, const char *to)
{
	if (!renameat2(folder, from, folder, to, RENAME_NOREPLACE))
		return 0;
	/* NFS lacks that flag. */
	if (errno != EINVAL || linkat(folder, from, folder, to, 0))
		return -errno;
	unlinkat(folder, from, 0);
	return 0;
}

char *kept_name(const char *name, u32 number)
{
	return number ? xasprintf("%s.old.%u", name, number) : xasprintf("%s.old", name);
}

static int vacate_old(const struct place *place, const char *old, struct kept_files *kept)
{
	u32 number = 0;
	int err;

	if (is_derived(place->folder, old))
		return unlinkat(place->folder, old, 0) ? -errno : 0;
	do {
		char *older = kept_name(place->name, ++number);

		err = rename_to_new(place->folder, old, older);
		free(older);
	} while (err == -EEXIST);
	if (!err)
		kept->older = number;
	return err;
}

static int set_aside(const struct place *place, const char *old, struct kept_files *kept)
{
	int err = rename_to_new(place->folder, place->name, old);

	if (err == -EEXIST) {
		err = vacate_old(place, old, kept);
		if (!err)
			err = rename_to_new(place->folder, place->name, old);
	}
	kept->has_old = !err;
	return err;
}

static void put_back(const struct place *place, const char *old, struct kept_files *kept)
{
	char *older = kept_name(place->name, kept->older);

	if (kept->has_old)
		rename_to_new(place->folder, old, place->name);
	if (kept->older)
		rename_to_new(place->folder, older, old);
	*kept = (struct kept_files){};
	free(older);
}

int replace_keeping(const struct place *place, const char *name, struct kept_files *kept)
{
	char *old = kept_name(place->name, 0);
	struct stat file;
	int err = 0;

	*kept = (struct kept_files){};
	if (place__stat(place, &file) && (file.st_size || !S_ISREG(file.st_mode)))
		err = set_aside(place, old, kept);
	if (!err && renameat(place->folder, name, place->folder, place->name))
		err = -errno;
	if (err)
		put_back(place, old, kept);
	free(old);
	return err;
}

void kept_files__show(const struct kept_files *kept, const char *path)
{
	if (kept->older)
		log_note("the earlier %s is kept as %s.old, and the one before it as %s.old.%u",
			 path, path, path, kept->older);
	else if (kept->has_old)
		log_note("the earlier %s is kept as %s.old", path, path);
}
