// SPDX-License-Identifier: BSD-3-Clause
#include "record/trace_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "util/log.h"

static int cannot_write(const char *path, int error)
{
	return fail(error, "cannot write %s: %s; choose another place with -o", path,
		    strerror(error));
}

static int open_standard_output(void)
{
	int fd;

	if (isatty(STDOUT_FILENO))
		return fail(
			EINVAL,
			"a trace is binary and standard output is a terminal; redirect it, or name a file with -o");
	fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? cannot_write("standard output", errno) : fd;
}

static int set_aside(const char *path)
{
	char *old = xasprintf("%s.old", path);
	int err = rename(path, old)
			  ? fail(errno, "cannot move %s to %s: %s; choose another place with -o",
				 path, old, strerror(errno))
			  : 0;

	free(old);
	return err;
}

static int create_private_file(const char *path, const struct user *owner)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return cannot_write(path, errno);
	if (owner->is_other && fchown(fd, owner->uid, owner->gid))
		log_warning("cannot give %s to user %u: %s", path, owner->uid, strerror(errno));
	return fd;
}

int create_trace_file(const char *path, const struct user *owner)
{
	struct stat entry, file;
	int fd;

	if (!strcmp(path, "-"))
		return open_standard_output();
	if (lstat(path, &entry))
		return create_private_file(path, owner);
	if (S_ISLNK(entry.st_mode) && entry.st_uid && entry.st_uid != geteuid() &&
	    !(owner->is_other && entry.st_uid == owner->uid))
		return fail(
			EPERM,
			"%s is a symbolic link that user %u made; remove it, or choose another place with -o",
			path, entry.st_uid);
	if (stat(path, &file) || (S_ISREG(file.st_mode) && strncmp(path, "/dev/", 5) != 0))
		return set_aside(path) ?: create_private_file(path, owner);
	fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	return fd < 0 ? cannot_write(path, errno) : fd;
}
