// SPDX-License-Identifier: BSD-3-Clause
#include "record/host/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include "util/file.h"
#include "util/map.h"
#include "util/units.h"

#define MAX_ENVIRONMENT_SIZE (8U << 20)
#define FIRST_PID_NAMESPACE 0xeffffffcU
#define NOBODY 65534

struct proc_path {
	char text[96];
};

printf_like(2, 3) static struct proc_path proc_path(pid_t id, const char *format, ...)
{
	struct proc_path path;
	int length = snprintf(path.text, sizeof(path.text), "/proc/%d/", id);
	va_list args;

	va_start(args, format);
	vsnprintf(path.text + length, sizeof(path.text) - length, format, args);
	va_end(args);
	return path;
}

u32 procfs__most_threads(void)
{
	const u32 fallback = 1U << 16, most_ids = 1U << 22;
	byte_vec text = {};
	u64 most = 0;

	if (!read_file_at(AT_FDCWD, "/proc/sys/kernel/threads-max", 16, &text))
		most = strtoull((char *)text.items, NULL, 10);
	vec_free(&text);
	return most ? MIN(most, most_ids) : fallback;
}

u32 procfs__pid_namespace(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) ? 0 : namespace.st_ino;
}

bool procfs__in_first_pid_namespace(void)
{
	return (procfs__pid_namespace() ?: FIRST_PID_NAMESPACE) == FIRST_PID_NAMESPACE;
}

bool procfs__is_ours(void)
{
	char *only_ours = xasprintf("\nNSpid:\t%d\n", getpid());
	byte_vec text = {};
	bool is_ours;

	read_file_at(AT_FDCWD, "/proc/self/status", 1U << 20, &text);
	is_ours = strstr((char *)text.items, only_ours) ||
		  (text.count && !strstr((char *)text.items, "\nNSpid:"));
	vec_free(&text);
	free(only_ours);
	return is_ours;
}

static u32 read_id(pid_t pid, const char *key)
{
	byte_vec text = {};
	const char *line;
	u32 id;

	read_file_at(AT_FDCWD, proc_path(pid, "status").text, 4096, &text);
	line = strstr((char *)text.items, key);
	id = line ? strtoul(line + strlen(key), NULL, 10) : NOBODY;
	vec_free(&text);
	return id;
}

uid_t procfs__user(pid_t pid)
{
	return read_id(pid, "\nUid:");
}

gid_t procfs__group(pid_t pid)
{
	return read_id(pid, "\nGid:");
}

static void list_ids(const char *path, pid_vec *ids)
{
	DIR *folder = opendir(path);
	struct dirent *entry;
	s64 id;

	ids->count = 0;
	if (!folder)
		return;
	while ((entry = readdir(folder)))
		if (parse_integer(entry->d_name, 1, INT_MAX, &id))
			vec_push(ids, (pid_t)id);
	closedir(folder);
}

void procfs__list_processes(pid_vec *ids)
{
	list_ids("/proc", ids);
}

void procfs__list_threads(pid_t pid, pid_vec *ids)
{
	list_ids(proc_path(pid, "task").text, ids);
}

bool procfs__read_status(pid_t id, struct proc_status *status)
{
	char *name, *name_end;
	byte_vec text = {};
	bool found;

	/* The thread's own file spares the kernel a sum over all threads. */
	read_file_at(AT_FDCWD, proc_path(id, "task/%d/stat", id).text, 1024, &text);
	name = strchr((char *)text.items, '(');
	name_end = strrchr((char *)text.items, ')');
	found = name && name_end > name && strlen(name_end) > 4;
	if (found) {
		*status = (struct proc_status){ .state = name_end[2],
						.parent = (pid_t)strtol(name_end + 4, NULL, 10) };
		memcpy(status->comm, name + 1, MIN(name_end - name - 1, COMM_SIZE - 1));
	}
	vec_free(&text);
	return found;
}

static bool is_live(pid_t id)
{
	struct proc_status status;

	return procfs__read_status(id, &status) && status.state != 'Z' && status.state != 'X';
}

pid_t procfs__live_thread(pid_t pid)
{
	pid_t live = is_live(pid) ? pid : 0;
	pid_vec threads = {};

	if (!live)
		procfs__list_threads(pid, &threads);
	for (size_t i = 0; !live && i < threads.count; i++)
		live = is_live(threads.items[i]) ? threads.items[i] : 0;
	vec_free(&threads);
	return live;
}

char *procfs__getenv(pid_t id, const char *name)
{
	size_t length = strlen(name);
	byte_vec text = {};
	char *value = NULL;

	read_file_at(AT_FDCWD, proc_path(id, "environ").text, MAX_ENVIRONMENT_SIZE, &text);
	for (char *at = (char *)text.items; !value && at < (char *)text.items + text.count;
	     at += strlen(at) + 1)
		if (!strncmp(at, name, length) && at[length] == '=')
			value = xstrdup(at + length + 1);
	vec_free(&text);
	return value;
}

u64 mapping__key(const struct mapping *mapping)
{
	u64 parts[] = { mapping->device, mapping->inode, mapping->generation,
			hash_bytes(mapping->path, strlen(mapping->path)) };

	return hash_bytes(parts, sizeof(parts));
}

/* start-end permissions offset major:minor inode path */
static bool parse_mapping(char *line, struct mapping *mapping)
{
	char *at = line;

	line[strcspn(line, "\n")] = '\0';
	mapping->start = strtoull(at, &at, 16);
	if (*at != '-')
		return false;
	mapping->end = strtoull(at + 1, &at, 16);
	if (strnlen(at, 6) < 6)
		return false;
	mapping->is_executable = at[3] == 'x';
	mapping->offset = strtoull(at + 6, &at, 16);
	mapping->device = strtoull(at, &at, 16) << 32;
	if (*at != ':')
		return false;
	mapping->device |= strtoull(at + 1, &at, 16);
	mapping->inode = strtoull(at, &at, 10);
	mapping->path = at + strspn(at, " ");
	return true;
}

void procfs__for_each_mapping(pid_t id, void (*visit)(void *context, const struct mapping *mapping),
			      void *context)
{
	FILE *maps = fopen(proc_path(id, "maps").text, "re");
	struct mapping mapping = {};
	size_t capacity = 0;
	char *line = NULL;

	if (!maps)
		return;
	while (getline(&line, &capacity, maps) > 0)
		if (parse_mapping(line, &mapping))
			visit(context, &mapping);
	free(line);
	fclose(maps);
}

/* Their files look regular, but a read can take a message away or reach a device. */
static bool is_kernel_interface(int fd)
{
	struct statfs system;

	return fstatfs(fd, &system) || system.f_type == PROC_SUPER_MAGIC ||
	       system.f_type == SYSFS_MAGIC || system.f_type == DEBUGFS_MAGIC ||
	       system.f_type == TRACEFS_MAGIC;
}

/* Opening a device or a FIFO can block, or do things, so the kind of file is checked first. */
static int reopen_if_regular(int path_fd)
{
	struct stat status;
	int fd = -EINVAL;

	if (path_fd < 0)
		return -errno;
	if (!fstat(path_fd, &status) && S_ISREG(status.st_mode) && !is_kernel_interface(path_fd)) {
		char *path = xasprintf("/proc/self/fd/%d", path_fd);

		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		fd = fd < 0 ? -errno : fd;
		free(path);
	}
	close(path_fd);
	return fd;
}

int procfs__open_in_root(int root, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };

	return reopen_if_regular((int)syscall(SYS_openat2, root, path, &how, sizeof(how)));
}

int procfs__open_path(pid_t id, const char *path)
{
	int root = open(proc_path(id, "root").text, O_PATH | O_CLOEXEC), fd;
	char folder[PATH_MAX] = "", *whole;

	if (root < 0)
		return -errno;
	if (*path != '/' && readlink(proc_path(id, "cwd").text, folder, sizeof(folder) - 1) < 0)
		folder[0] = '\0';
	whole = xasprintf("%s/%s", folder, path);
	fd = procfs__open_in_root(root, whole);
	free(whole);
	close(root);
	return fd;
}

int procfs__open_mapping(pid_t id, const struct mapping *mapping)
{
	/* This finds the file even if it has been replaced, but takes more privileges. */
	int fd = reopen_if_regular(open(
		proc_path(id, "map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end).text,
		O_PATH | O_CLOEXEC));

	return fd == -EPERM || fd == -EACCES ? procfs__open_path(id, mapping->path) : fd;
}

int procfs__open_past_mapping(pid_t pid, const struct mapping *mapping)
{
	const pid_t viewers[] = { procfs__live_thread(pid), getpid() };
	int fd = procfs__open_mapping(viewers[0], mapping);
	struct stat status;

	for (size_t i = 0; i <= ARRAY_SIZE(viewers); i++) {
		if (fd >= 0 && !fstat(fd, &status) && (!i || status.st_ino == mapping->inode))
			return fd;
		close_fd(&fd);
		if (i < ARRAY_SIZE(viewers))
			fd = procfs__open_path(viewers[i], mapping->path);
	}
	return -ENOENT;
}

bool procfs__read_memory(pid_t id, u64 address, void *data, size_t size)
{
	int fd = open(proc_path(id, "mem").text, O_RDONLY | O_CLOEXEC);
	bool is_whole = fd >= 0 && pread_fully(fd, data, size, (off_t)address) == (ssize_t)size;

	close_fd(&fd);
	return is_whole;
}

/* A thread that exits loses its root some time before it is a zombie. */
static bool has_root(pid_t id)
{
	return !access(proc_path(id, "root").text, F_OK);
}

int procfs__open_as(void *unused, u32 pid, const char *path)
{
	pid_t thread = procfs__live_thread((pid_t)pid);
	int fd = procfs__open_path(thread, path);

	return fd >= 0 || has_root(thread) ? fd : procfs__open_path(getpid(), path);
}
