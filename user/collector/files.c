// SPDX-License-Identifier: BSD-3-Clause
#include "collector/files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/put.h"
#include "collector/settings.h"
#include "wire/characters.h"

/* A 32-bit program passes an offset to the kernel in two halves. */
#ifdef __i386__
#define OFFSET(value) (u32)(value), (u32)((u64)(value) >> 32)
#else
#define OFFSET(value) (value)
#endif

static void add_list(struct text *text, const char *format, va_list arguments)
{
	char *to = text->bytes + text->length, *end = text->bytes + TEXT_SIZE - 1;
	char digits[sizeof("4294967295")];

	for (; *format && to < end; format++) {
		if (*format != '%') {
			*to++ = *format;
		} else if (*++format == 's') {
			to = put_text(to, end, va_arg(arguments, const char *));
		} else {
			*put_digits(digits, va_arg(arguments, u32), 1) = '\0';
			to = put_text(to, end, digits);
		}
	}
	*to = '\0';
	text->length = to - text->bytes;
}

void text__add(struct text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	add_list(text, format, arguments);
	va_end(arguments);
}

void say(const char *format, ...)
{
	int saved_errno = errno;
	struct text line = {};
	va_list arguments;

	if (!settings.is_verbose)
		return;
	text__add(&line, "seatrace[%u]: ", getpid());
	va_start(arguments, format);
	add_list(&line, format, arguments);
	va_end(arguments);
	line.bytes[line.length] = '\n';
	syscall(SYS_write, STDERR_FILENO, line.bytes, line.length + 1);
	errno = saved_errno;
}

const char *error_text(int err)
{
	return strerrordesc_np(-err) ?: "unknown error";
}

void shelter__enter(struct shelter *shelter)
{
	sigset_t all;

	shelter->saved_errno = errno;
	sigfillset(&all);
	/* A sandbox's handler for a refused system call has to run at once. */
	sigdelset(&all, SIGSYS);
	pthread_sigmask(SIG_BLOCK, &all, &shelter->signals);
}

void shelter__leave(const struct shelter *shelter)
{
	pthread_sigmask(SIG_SETMASK, &shelter->signals, NULL);
	errno = shelter->saved_errno;
}

void file__make_parents(struct text *path)
{
	for (char *slash = path->bytes; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path->bytes, 0777);
		*slash = '/';
	}
}

int file__make_folder(const struct text *path)
{
	struct stat status;

	if (!mkdir(path->bytes, 0700))
		return 0;
	if (errno != EEXIST || lstat(path->bytes, &status))
		return -errno;
	/* Whoever can truncate a mapped file can crash the program. */
	return S_ISDIR(status.st_mode) && status.st_uid == geteuid() ? 0 : -EPERM;
}

static int open_file(const char *path, int flags)
{
	long fd = syscall(SYS_openat, AT_FDCWD, path,
			  flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_LARGEFILE, 0666);

	return fd < 0 ? -errno : (int)fd;
}

static int open_to_write(const char *path, int flags, u64 end)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_FSIZE, &limit) && end > limit.rlim_cur)
		return -EFBIG;
	return open_file(path, flags | O_RDWR | O_NOFOLLOW);
}

long file__read(const char *path, void *data, size_t size)
{
	int fd = open_file(path, O_RDONLY);
	long done = 0, step = 1;

	if (fd < 0)
		return fd;
	while (step > 0 && (size_t)done < size) {
		step = syscall(SYS_read, fd, (char *)data + done, size - done);
		done = step < 0 ? -errno : done + step;
	}
	syscall(SYS_close, fd);
	return done;
}

static int write_at(int fd, u64 offset, const char *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		long step =
			syscall(SYS_pwrite64, fd, data + done, size - done, OFFSET(offset + done));

		if (step <= 0)
			return step ? -errno : -ENOSPC;
		done += step;
	}
	return 0;
}

int file__write(const char *path, int flags, u64 offset, const void *data, size_t size)
{
	int fd = open_to_write(path, flags, offset + size), err;

	if (fd < 0)
		return fd;
	err = write_at(fd, offset, data, size);
	syscall(SYS_close, fd);
	return err;
}

static int set_space_aside(int fd, u64 offset, size_t size)
{
	static const char zeros[4096];
	int attributes = 0, err = 0;

	/* Btrfs would otherwise need new space each time that a page is written again. */
	if (!offset && !ioctl(fd, FS_IOC_GETFLAGS, &attributes))
		ioctl(fd, FS_IOC_SETFLAGS, &(int){ attributes | FS_NOCOW_FL });
	if (!syscall(SYS_fallocate, fd, 0, OFFSET(offset), OFFSET(size)))
		return 0;
	if (errno != EOPNOTSUPP)
		return -errno;
	for (size_t done = 0; !err && done < size; done += sizeof(zeros))
		err = write_at(fd, offset + done, zeros,
			       size - done < sizeof(zeros) ? size - done : sizeof(zeros));
	return err;
}

int file__map(const char *path, int flags, u64 offset, size_t size, void **memory)
{
	int fd = open_to_write(path, flags, offset + size), err = 0;
	struct stat status;
	void *mapping;

	if (fd < 0)
		return fd;
	if (fstat(fd, &status))
		err = -errno;
	else if ((u64)status.st_size < offset + size)
		err = set_space_aside(fd, offset, size);
	if (!err) {
		mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
		if (mapping == MAP_FAILED)
			err = -errno;
		else
			*memory = mapping;
	}
	syscall(SYS_close, fd);
	return err;
}

int text__set_path(struct text *text, const char *path)
{
	if (*path != '/') {
		if (syscall(SYS_getcwd, text->bytes, MAX_GIVEN_PATH) < 0)
			return errno == ERANGE ? -ENAMETOOLONG : -errno;
		text->length = strlen(text->bytes);
		text__add(text, "/");
	}
	text__add(text, "%s", path);
	return text->length > MAX_GIVEN_PATH ? -ENAMETOOLONG : 0;
}
