// SPDX-License-Identifier: BSD-3-Clause
/* Preloaded into the recorder, this plays states of the kernel that no test can bring about. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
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

struct stand_in {
	void *pages;
	size_t size;
	int fd;
};

static void *real_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	void *(*real)(void *, size_t, int, int, int, off_t) = dlsym(RTLD_NEXT, "mmap");

	return real(address, size, protection, flags, fd, offset);
}

static void *commit_later(void *argument)
{
	const struct stand_in *ring = argument;

	while (!access("reserved", F_OK))
		usleep(1000);
	usleep(50000);
	real_mmap(ring->pages, ring->size, PROT_READ, MAP_SHARED | MAP_FIXED, ring->fd,
		  getpagesize());
	free(argument);
	return NULL;
}

/*
 * While the file `reserved` is there, and for 50 ms more, each ring starts with a record that has
 * not been committed.
 */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	unsigned long *pages;
	struct stand_in *ring;
	sigset_t all, before;
	pthread_t thread;

	if (protection != PROT_READ || flags != MAP_SHARED || offset != getpagesize() ||
	    access("reserved", F_OK))
		return real_mmap(address, size, protection, flags, fd, offset);
	pages = real_mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pages[0] = 2UL * BPF_RINGBUF_HDR_SZ;
	pages[getpagesize() / sizeof(*pages)] = BPF_RINGBUF_BUSY_BIT;
	ring = malloc(sizeof(*ring));
	*ring = (struct stand_in){ pages, size, fd };
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_create(&thread, NULL, commit_later, ring);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return pages;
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
