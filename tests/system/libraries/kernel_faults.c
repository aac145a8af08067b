// SPDX-License-Identifier: BSD-3-Clause
/* Preloaded into the recorder, this plays states of the kernel that no test can bring about. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ATTACH_UPROBE_MULTI 48

struct multi_link {
	uint32_t program, target, attach_type, link_flags;
	uint64_t path, offsets, semaphores, cookies;
	uint32_t count, flags;
	int32_t pid;
};

int bpf_obj_get_info_by_fd(int fd, void *info, uint32_t *size);
int ring_buffer__consume(void *ring);

/* The kernel has skipped the program that SKIPPED_HOOK names seven times. */
int bpf_obj_get_info_by_fd(int fd, void *info, uint32_t *size)
{
	int (*real)(int, void *, uint32_t *) = dlsym(RTLD_NEXT, "bpf_obj_get_info_by_fd");
	bool is_program = *size == sizeof(struct bpf_prog_info);
	const char *name = getenv("SKIPPED_HOOK");
	struct bpf_prog_info *program = info;
	int err = real(fd, info, size);

	if (!err && is_program && name && !strcmp(program->name, name))
		program->recursion_misses = 7;
	return err;
}

/*
 * While the file `reserved` holds anything, each ring starts with a record that has not been
 * committed, at which libbpf stops. Each look takes a byte off that file.
 */
int ring_buffer__consume(void *ring)
{
	int (*real)(void *) = dlsym(RTLD_NEXT, "ring_buffer__consume");
	int fd = open("reserved", O_WRONLY | O_CLOEXEC);
	bool is_reserved = fd >= 0 && !ftruncate(fd, lseek(fd, 0, SEEK_END) - 1);

	if (fd >= 0)
		close(fd);
	return is_reserved ? 0 : real(ring);
}

/* With OLD_PID_FILTER, a negative pid is not refused, as up to Linux 6.9. Tells each link's pid. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	const struct multi_link *link;
	long words[6];
	va_list args;

	va_start(args, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(args, long);
	va_end(args);
	link = (const void *)words[1];
	if (number == SYS_bpf && (int)words[0] == BPF_LINK_CREATE &&
	    link->attach_type == ATTACH_UPROBE_MULTI) {
		if (link->pid >= 0) {
			fprintf(stderr, "link for pid %d\n", link->pid);
		} else if (getenv("OLD_PID_FILTER")) {
			errno = EBADF;
			return -1;
		}
	}
	return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
