// SPDX-License-Identifier: BSD-3-Clause
#include "util/place.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/random.h>
#include <sys/vfs.h>

#include "util/log.h"
#include "util/units.h"

#define MAX_LINKS 40
#define MAX_TRIES 100

struct walk {
	struct place *place;
	const char *path; /* for messages */
	char *text;
	const char *rest; /* in `text` */
	int links;
};

uid_t calling_user(void)
{
	const char *caller = geteuid() ? NULL : getenv("SUDO_UID");
	s64 uid;

	return caller && parse_integer(caller, 0, UINT32_MAX, &uid) ? uid : geteuid();
}

static bool is_trusted(uid_t owner)
{
	return !owner || owner == geteuid() || owner == calling_user();
}

static int enter(struct place *place, const char *name, int flags)
{
	int fd = openat(place->folder, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

	if (fd < 0)
		return -errno;
	close_fd(&place->folder);
	place->folder = fd;
	return 0;
}

/* Reads the very link whose owner was checked, and goes on with its text. */
static int follow(struct walk *walk, int link)
{
	char target[PATH_MAX], *text;
	ssize_t length = readlinkat(link, "", target, sizeof(target) - 1);

	if (length < 0)
		return -errno;
	if (++walk->links > MAX_LINKS)
		return -ELOOP;
	text = xasprintf("%.*s%s", (int)length, target, walk->rest);
	free(walk->text);
	walk->rest = walk->text = text;
	return 0;
}

/* Returns 1 once the place is found. */
static int pass_link(struct walk *walk, int link, uid_t owner)
{
	struct place *place = walk->place;
	struct statfs system;

	if (!is_trusted(owner))
		return fail(
			-PLACE_REFUSED,
			"cannot write %s: %s is a symbolic link that user %u made; remove it, or choose another place",
			walk->path, place->name, owner);
	if (fstatfs(link, &system) || system.f_type != PROC_SUPER_MAGIC)
		return follow(walk, link);
	/* Only the kernel can follow these. */
	place->is_descriptor = !*walk->rest;
	return place->is_descriptor ? 1 : enter(place, place->name, 0);
}

/* Likewise. */
static int step(struct walk *walk, enum last_link last)
{
	struct place *place = walk->place;
	struct stat entry;
	size_t length;
	int fd, result;

	walk->rest += strspn(walk->rest, "/");
	length = strcspn(walk->rest, "/");
	if (!length)
		return -EISDIR;
	free(place->name);
	place->name = xasprintf("%.*s", (int)length, walk->rest);
	walk->rest += length;
	if (!*walk->rest && last == LAST_LINK_KEEP)
		return 1;
	fd = openat(place->folder, place->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT && !*walk->rest ? 1 : -errno;
	if (fstat(fd, &entry))
		result = -errno;
	else if (!S_ISLNK(entry.st_mode))
		result = *walk->rest ? enter(place, place->name, O_NOFOLLOW) : 1;
	else
		result = pass_link(walk, fd, entry.st_uid);
	close(fd);
	return result;
}

int place__find(struct place *place, const char *path, enum last_link last)
{
	struct walk walk = { .place = place, .path = path, .text = xstrdup(path) };
	int result = *path ? 0 : -ENOENT;

	*place = (struct place){ .folder = AT_FDCWD, .name = xstrdup("") };
	walk.rest = walk.text;
	if (!result && *path != '/')
		result = enter(place, ".", 0);
	while (!result) {
		if (walk.rest == walk.text && *walk.rest == '/')
			result = enter(place, "/", 0);
		result = result ?: step(&walk, last);
	}
	free(walk.text);
	if (result < 0)
		place__deinit(place);
	return MIN(result, 0);
}

void place__deinit(struct place *place)
{
	if (!place->name)
		return;
	close_fd(&place->folder);
	free(place->name);
	*place = (struct place){};
}

bool place__stat(const struct place *place, struct stat *file)
{
	return !fstatat(place->folder, place->name, file,
			place->is_descriptor ? 0 : AT_SYMLINK_NOFOLLOW);
}

int place__open_existing(const struct place *place)
{
	return openat(place->folder, place->name,
		      O_WRONLY | O_CLOEXEC | O_NOCTTY |
			      (place->is_descriptor ? O_APPEND : O_NOFOLLOW));
}

int place__create_temporary(const struct place *place, char **name)
{
	int fd = -1, error = EEXIST;

	for (u32 tries = 0; error == EEXIST && tries < MAX_TRIES; tries++) {
		u32 suffix;

		if (getrandom(&suffix, sizeof(suffix), GRND_NONBLOCK) < 0)
			suffix = getpid() * MAX_TRIES + tries;
		*name = xasprintf(".%.200s.%08x", place->name, suffix);
		fd = openat(place->folder, *name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (fd >= 0)
			return fd;
		error = errno;
		free(*name);
		*name = NULL;
	}
	errno = error;
	return fd;
}
