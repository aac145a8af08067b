// SPDX-License-Identifier: BSD-3-Clause
#include "record/tracefs/trace_instance.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/random.h>
#include <sys/vfs.h>
#include <tracefs.h>

#include "util/file.h"
#include "util/log.h"

#define USUAL_MOUNT "/sys/kernel/tracing"
#define NAME_PREFIX "seatrace-"
#define NAME_DIGITS 16
#define MAX_FILE_SIZE (16U << 20)
#define LOCK_PATIENCE_MS 2000

/* One for the process, as is the folder that libtracefs remembers. */
static int root_fd = -1;

/* The mount is attached nowhere, and ends with its descriptor. */
static int mount_privately(void)
{
	int context = fsopen("tracefs", FSOPEN_CLOEXEC), fd = -1;

	if (context >= 0 && !fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		fd = fsmount(context, FSMOUNT_CLOEXEC, 0);
	if (fd < 0)
		fd = -errno;
	close_fd(&context);
	return fd;
}

int trace_root__open(void)
{
	struct statfs mounted;
	char path[32];
	int fd;

	if (root_fd >= 0)
		return 0;
	fd = open(USUAL_MOUNT, O_PATH | O_DIRECTORY | O_CLOEXEC);
	/* Containers often have it read-only. */
	if (fd < 0 || fstatfs(fd, &mounted) || mounted.f_type != TRACEFS_MAGIC ||
	    (faccessat(fd, "instances", W_OK, AT_EACCESS) && errno == EROFS)) {
		close_fd(&fd);
		fd = mount_privately();
	}
	if (fd < 0)
		return fd;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (tracefs_set_tracing_dir(path))
		out_of_memory();
	root_fd = fd;
	return 0;
}

char *trace_root__read(const char *path)
{
	byte_vec content = {};
	int err = read_file_at(root_fd, path, MAX_FILE_SIZE, &content);

	if (err < 0) {
		vec_free(&content);
		errno = -err;
	}
	return (char *)content.items;
}

/*
 * Keeps a sweep from an instance that is made but not yet held. Returns the folder's descriptor, or
 * -1. The wait is bounded, since the lock's holder may be stopped.
 */
static int lock_instances(int how)
{
	int fd = openat(root_fd, "instances", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	for (int waited = 0; fd >= 0 && flock(fd, how | LOCK_NB); waited++) {
		if (waited == LOCK_PATIENCE_MS)
			close_fd(&fd);
		usleep(1000);
	}
	return fd;
}

static int is_ours(const struct dirent *entry)
{
	const char *digits = entry->d_name + strlen(NAME_PREFIX);

	return !strncmp(entry->d_name, NAME_PREFIX, strlen(NAME_PREFIX)) &&
	       strspn(digits, "0123456789abcdef") == NAME_DIGITS && !digits[NAME_DIGITS];
}

void trace_root__sweep(void)
{
	struct dirent **found = NULL;
	int count, fd;

	if (trace_root__open())
		return;
	count = scandirat(root_fd, "instances", &found, is_ours, NULL);
	fd = count > 0 ? lock_instances(LOCK_EX) : -1;
	for (int i = 0; i < count; i++) {
		if (fd >= 0)
			unlinkat(fd, found[i]->d_name, AT_REMOVEDIR);
		free(found[i]);
	}
	free(found);
	close_fd(&fd);
}

int trace_instance__set(struct trace_instance *instance, const char *file, const char *value)
{
	if (tracefs_instance_file_write(instance->handle, file, value) >= 0)
		return 0;
	return fail(errno, "cannot set %s to %s in tracefs: %s%s", file, value, strerror(errno),
		    errno == ENOMEM ? "; try a smaller --buffer-size" : "");
}

int trace_instance__enable(struct trace_instance *instance, const char *system, const char *name,
			   char **format)
{
	char *text = tracefs_event_file_read(instance->handle, system, name, "format", NULL);
	const char *number = text ? strstr(text, "\nID: ") : NULL;
	int err;

	if (number &&
	    tracefs_event_file_write(instance->handle, system, name, "enable", "1") >= 0) {
		*format = text;
		return (u16)strtoul(number + strlen("\nID: "), NULL, 10);
	}
	err = fail(errno, "cannot enable %s:%s: %s; leave it out of -e", system, name,
		   strerror(errno));
	free(text);
	return err;
}

static int make_and_hold(struct trace_instance *instance)
{
	char name[sizeof(NAME_PREFIX) + NAME_DIGITS];
	int lock = lock_instances(LOCK_SH), err;
	uint64_t number = 0;

	if (getrandom(&number, sizeof(number), 0) == sizeof(number)) {
		snprintf(name, sizeof(name), NAME_PREFIX "%016" PRIx64, number);
		instance->handle = tracefs_instance_create(name);
	}
	/* When this file is closed, as by SIGKILL, the kernel stops the instance and shrinks it. */
	instance->hold_fd = instance->handle
				    ? tracefs_instance_file_open(instance->handle, "free_buffer",
								 O_WRONLY | O_CLOEXEC)
				    : -1;
	err = errno;
	close_fd(&lock);
	if (instance->hold_fd >= 0)
		return 0;
	return fail(err, "cannot make an instance in tracefs: %s%s", strerror(err),
		    err == EACCES || err == EPERM
			    ? "; run it with sudo or CAP_DAC_OVERRIDE, or leave -e out"
			    : "");
}

int trace_instance__make(struct trace_instance *instance, u32 bytes_per_cpu)
{
	char size[16];
	/* An instance inherits its options from the top level, where anything may be set. */
	const char *const settings[][2] = {
		{ "tracing_on", "0" },	      { "options/disable_on_free", "1" },
		{ "options/overwrite", "0" }, { "options/event-fork", "1" },
		{ "trace_clock", "mono" },    { "buffer_size_kb", size },
	};
	int err = make_and_hold(instance);

	snprintf(size, sizeof(size), "%u", bytes_per_cpu >> 10);
	for (size_t i = 0; !err && i < ARRAY_SIZE(settings); i++)
		err = trace_instance__set(instance, settings[i][0], settings[i][1]);
	if (err)
		return err;
	/* Not every kernel has these. */
	tracefs_instance_file_write(instance->handle, "options/stacktrace", "0");
	tracefs_instance_file_write(instance->handle, "options/userstacktrace", "0");
	tracefs_instance_file_write(instance->handle, "buffer_percent", "25");
	return 0;
}

void trace_instance__remove(struct trace_instance *instance)
{
	if (!instance->handle)
		return;
	close_fd(&instance->hold_fd);
	/* Another recorder's sweep may come first. */
	if (tracefs_instance_destroy(instance->handle) && errno != ENOENT && errno != ENODEV)
		log_warning(
			"cannot remove the tracefs instance %s: %s; the next recording tries again",
			tracefs_instance_get_name(instance->handle), strerror(errno));
	tracefs_instance_free(instance->handle);
	instance->handle = NULL;
}
