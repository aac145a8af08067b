// SPDX-License-Identifier: BSD-3-Clause
#include "collector/memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* A multiple of every page size. */
#define ARENA_STEP ((size_t)64 << 10)
/* Under a limit on address space, an arena takes at most this part of it. */
#define ARENA_SHARE 64

static void *map_anonymous(size_t size, int protection)
{
	int saved_errno = errno;
	void *memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	errno = saved_errno;
	return memory == MAP_FAILED ? NULL : memory;
}

void *memory__map(size_t size)
{
	return map_anonymous(size, PROT_READ | PROT_WRITE);
}

void *memory__map_wiped_on_fork(size_t size)
{
	int saved_errno = errno;
	void *memory = memory__map(size);

	if (memory && madvise(memory, size, MADV_WIPEONFORK)) {
		munmap(memory, size);
		memory = NULL;
	}
	errno = saved_errno;
	return memory;
}

void memory__unmap(void *memory, size_t size)
{
	int saved_errno = errno;

	munmap(memory, size);
	errno = saved_errno;
}

bool memory__replace(void *place, void *memory, size_t size)
{
	int saved_errno = errno;
	bool moved = mremap(memory, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) == place;

	if (!moved)
		munmap(memory, size);
	errno = saved_errno;
	return moved;
}

/* Inaccessible pages are neither charged to the process nor filled in by mlockall. */
static bool set_aside(struct arena *arena)
{
	struct rlimit space = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit(RLIMIT_AS, &space);
	for (size_t size = arena->limit; size >= ARENA_STEP; size /= 2) {
		if (size > space.rlim_cur / ARENA_SHARE && size > ARENA_STEP)
			continue;
		arena->base = map_anonymous(size, PROT_NONE);
		if (arena->base) {
			arena->limit = size;
			return true;
		}
	}
	return false;
}

bool arena__extend(struct arena *arena, size_t size)
{
	size_t usable = (size + ARENA_STEP - 1) / ARENA_STEP * ARENA_STEP;
	int saved_errno = errno;
	bool extended;

	if (size <= arena->usable)
		return true;
	extended = (arena->base || set_aside(arena)) && usable <= arena->limit &&
		   !mprotect(arena->base + arena->usable, usable - arena->usable,
			     PROT_READ | PROT_WRITE);
	if (extended)
		__atomic_store_n(&arena->usable, usable, __ATOMIC_RELEASE);
	errno = saved_errno;
	return extended;
}
