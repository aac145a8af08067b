// SPDX-License-Identifier: BSD-3-Clause
#include "collector/marker_file.h"

#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>

#include "collector/files.h"
#include "collector/folder.h"
#include "wire/time_sync.h"

/* Far above the numbers that a program is given next, and within the usual limit. */
#define HIGH_DESCRIPTOR 900

static struct text path;
static bool is_unwanted;
static int held_fd = -1;
static dev_t held_device;
static ino_t held_inode;
static bool holds_tracefs;

void marker_file__choose(const char *given)
{
	int err = *given ? text__set_path(&path, given) : 0;

	if (err)
		say("cannot use %s: %s", TRACE_MARKER_VARIABLE, error_text(err));
	is_unwanted = err || !strcmp(given, "/dev/null");
}

static int open_marker(struct stat *status)
{
	static bool has_complained;
	int fd = trace_marker__open(path.bytes, status);

	if (fd < 0 && !__atomic_exchange_n(&has_complained, true, __ATOMIC_RELAXED))
		say("cannot write to %s: %s; %s", path.length ? path.bytes : TRACE_MARKER_PATH,
		    fd == -EINVAL ? "Not a regular file" : error_text(fd),
		    fd == -EACCES || fd == -EPERM
			    ? "ftrace gets no lines until this user may write there"
			    : "ftrace gets no lines until " TRACE_MARKER_VARIABLE
			      " names a trace_marker");
	return fd;
}

static int move_out_of_the_way(int fd)
{
	long moved = -1;

	for (int lowest = HIGH_DESCRIPTOR; moved < 0 && lowest > STDERR_FILENO; lowest /= 2)
		moved = syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, lowest);
	syscall(SYS_close, fd);
	return (int)moved;
}

/* The old number is the program's now, or nobody's, so it is not closed. */
static int replace_descriptor(int old, struct stat *status)
{
	int fd = open_marker(status);
	struct statfs system;

	if (fd >= 0)
		fd = move_out_of_the_way(fd);
	if (fd < 0)
		return -1;
	store(held_device, status->st_dev);
	store(held_inode, status->st_ino);
	store(holds_tracefs, !fstatfs(fd, &system) && system.f_type == TRACEFS_MAGIC);
	if (__atomic_compare_exchange_n(&held_fd, &old, fd, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return fd;
	syscall(SYS_close, fd); /* another thread was quicker */
	return old;
}

static bool is_marker(int fd, struct stat *status)
{
	return fd >= 0 && !fstat(fd, status) && status->st_dev == load(held_device) &&
	       status->st_ino == load(held_inode);
}

/* The program may have closed the descriptor since the last line, and reused its number. */
static int checked_descriptor(struct stat *status)
{
	int fd = __atomic_load_n(&held_fd, __ATOMIC_ACQUIRE);

	if (is_marker(fd, status))
		return fd;
	fd = replace_descriptor(fd, status);
	return is_marker(fd, status) ? fd : -1;
}

/* An ordinary file raises SIGXFSZ at the limit. */
static bool has_room(const struct stat *status, size_t length)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) || (u64)status->st_size + length <= limit.rlim_cur;
}

bool marker_file__hold(void)
{
	int saved_errno = errno;
	struct stat status;
	bool is_held = !is_unwanted && checked_descriptor(&status) >= 0;

	errno = saved_errno;
	return is_held;
}

/* While tracing is off the kernel says EBADF, which is thus no reason to give the file up. */
bool marker_file__write(const char *line, size_t length)
{
	int saved_errno = errno;
	struct stat status;
	int fd = checked_descriptor(&status);
	bool is_written = fd >= 0 && (load(holds_tracefs) || has_room(&status, length)) &&
			  syscall(SYS_write, fd, line, length) > 0;

	errno = saved_errno;
	return is_written;
}

static void write_time_sync(int fd, const struct stat *status)
{
	char line[TIME_SYNC_LINE_SIZE];

	if (fd < 0 || !has_room(status, sizeof(line) * TIME_SYNC_LINES))
		return;
	for (int i = 0; i < TIME_SYNC_LINES; i++)
		if (syscall(SYS_write, fd, line, time_sync__format(line, i)) < 0)
			break;
}

void marker_file__sync_time(void)
{
	bool is_held = load(held_fd) >= 0;
	struct shelter shelter;
	struct stat status;
	int fd;

	if (is_unwanted)
		return;
	shelter__enter(&shelter);
	fd = is_held ? checked_descriptor(&status) : open_marker(&status);
	write_time_sync(fd, &status);
	if (!is_held && fd >= 0)
		syscall(SYS_close, fd);
	shelter__leave(&shelter);
}

__attribute__((destructor)) static void sync_time_at_exit(void)
{
	if (gate.marker_sink || load(folder_moves))
		marker_file__sync_time();
}
