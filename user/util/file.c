// SPDX-License-Identifier: BSD-3-Clause
#include "util/file.h"

#include <fcntl.h>

#define READ_STEP 16384

const char *temporary_folder(void)
{
	const char *folder = secure_getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

int open_temporary_file(void)
{
	char *path = xasprintf("%s/seatrace-XXXXXX", temporary_folder());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		fd = -errno;
	else
		unlink(path);
	free(path);
	return fd;
}

int write_fully(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)data + done, size - done);

		if (written < 0 && errno != EINTR)
			return -errno;
		done += MAX(written, 0);
	}
	return 0;
}

ssize_t pread_fully(int fd, void *data, size_t size, off_t offset)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = pread(fd, (char *)data + done, size - done, offset + (off_t)done);

		if (got < 0 && errno != EINTR)
			return -errno;
		if (!got)
			break;
		done += MAX(got, 0);
	}
	return (ssize_t)done;
}

int read_file_at(int dir_fd, const char *path, size_t limit, byte_vec *content)
{
	int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC), err = fd < 0 ? -errno : 0;
	ssize_t got = 1;

	content->count = 0;
	while (!err && got && content->count < limit) {
		vec_reserve(content, content->count + READ_STEP);
		got = read(fd, content->items + content->count,
			   MIN(READ_STEP, limit - content->count));
		if (got < 0 && errno != EINTR)
			err = -errno;
		content->count += MAX(got, 0);
	}
	vec_reserve(content, content->count + 1);
	content->items[content->count] = '\0';
	close_fd(&fd);
	return err;
}
