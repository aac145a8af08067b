// SPDX-License-Identifier: BSD-3-Clause
/*
 * fuse_disk FOLDER MOUNT-POINT: a file system that passes on to FOLDER what a recorder writes.
 * While this process is stopped, every call on it hangs in the kernel, as on a disk that has
 * stalled.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "support.h"

#define MAX_WRITE 65536
#define FOR_EVER 1000000

static int device, folder;
static struct {
	struct fuse_in_header header;
	char body[2 * MAX_WRITE];
} request;

/* `result` is that of a system call. */
static void reply(long result, void *body, size_t size)
{
	struct fuse_out_header header = { sizeof(header), result < 0 ? -errno : 0,
					  request.header.unique };
	struct iovec parts[] = { { &header, sizeof(header) }, { body, result < 0 ? 0 : size } };

	header.len += parts[1].iov_len;
	require(writev(device, parts, 2) > 0 || errno == ENOENT);
}

/* A file's node id is its descriptor, which stays open. */
static int requested_fd(void)
{
	return request.header.nodeid == FUSE_ROOT_ID ? folder : (int)request.header.nodeid;
}

static struct fuse_attr attributes_of(int fd)
{
	struct stat file = {};

	fstat(fd, &file);
	return (struct fuse_attr){
		.ino = file.st_ino, .size = file.st_size, .mode = file.st_mode, .nlink = 1
	};
}

static void open_entry(const char *name, int flags)
{
	int fd = openat(folder, name, O_RDWR | flags, 0600);
	struct {
		struct fuse_entry_out entry;
		struct fuse_open_out open;
	} out = { { .nodeid = fd, .entry_valid = FOR_EVER }, { .open_flags = FOPEN_DIRECT_IO } };

	if (fd >= 0)
		out.entry.attr = attributes_of(fd);
	reply(fd, &out, flags ? sizeof(out) : sizeof(out.entry));
}

static void write_data(const struct fuse_write_in *in)
{
	ssize_t written = pwrite(requested_fd(), in + 1, in->size, (off_t)in->offset);

	reply(written, &(struct fuse_write_out){ .size = written }, sizeof(struct fuse_write_out));
}

static void rename_entry(const char *names, unsigned flags)
{
	reply(renameat2(folder, names, folder, names + strlen(names) + 1, flags), NULL, 0);
}

static void serve(const char *body)
{
	struct fuse_init_out init = { FUSE_KERNEL_VERSION, FUSE_KERNEL_MINOR_VERSION,
				      .max_write = MAX_WRITE };
	struct fuse_attr_out status = { .attr = attributes_of(requested_fd()) };

	switch (request.header.opcode) {
	case FUSE_INIT:
		return reply(0, &init, sizeof(init));
	case FUSE_GETATTR:
	case FUSE_SETATTR:
		return reply(0, &status, sizeof(status));
	case FUSE_LOOKUP:
		return open_entry(body, 0);
	case FUSE_CREATE:
		return open_entry(body + sizeof(struct fuse_create_in), O_CREAT | O_EXCL);
	case FUSE_WRITE:
		return write_data((const void *)body);
	case FUSE_RENAME:
		return rename_entry(body + sizeof(struct fuse_rename_in), 0);
	case FUSE_RENAME2:
		return rename_entry(body + sizeof(struct fuse_rename2_in), RENAME_NOREPLACE);
	case FUSE_UNLINK:
		return reply(unlinkat(folder, body, 0), NULL, 0);
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
	case FUSE_INTERRUPT:
		return;
	default:
		errno = ENOSYS;
		reply(-1, NULL, 0);
	}
}

int main(int argc, char **argv)
{
	char options[80];

	require(argc == 3);
	folder = open(argv[1], O_RDONLY | O_DIRECTORY);
	device = open("/dev/fuse", O_RDWR);
	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0", device);
	require(folder >= 0 && device >= 0 && !mount("disk", argv[2], "fuse", 0, options));
	tell("{}");
	while (read(device, &request, sizeof(request)) > 0)
		serve(request.body);
	return 0;
}
