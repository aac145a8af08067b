// SPDX-License-Identifier: BSD-3-Clause
/* libseatrace-malloc.so: reports the calls of whichever allocator comes next as ITT heap events. */
#include <dlfcn.h>
#include <errno.h>
#include <ittnotify.h>
#include <malloc.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define exported __attribute__((visibility("default")))

#define KEEPING_ERRNO(call)              \
	do {                             \
		int saved_errno = errno; \
		call;                    \
		errno = saved_errno;     \
	} while (0)

static struct {
	void *(*malloc)(size_t size);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *block, size_t size);
	void (*free)(void *block);
	void *(*memalign)(size_t alignment, size_t size);
	void *(*aligned_alloc)(size_t alignment, size_t size);
	int (*posix_memalign)(void **block, size_t alignment, size_t size);
	void *(*valloc)(size_t size);
	void *(*pvalloc)(size_t size);
} next;

/* Starting a thread allocates, so this is settled before there are two. */
static enum {
	UNRESOLVED,
	RESOLVING,
	RESOLVED
} resolution;

/* What dlsym allocates while it looks for the allocator comes from here, and is never reused. */
static _Alignas(max_align_t) char early_memory[4096];
static size_t early_size;

static __itt_heap_function heap;
/* Set during a call, so that what allocator, loader or collector allocate is only passed on. */
static __thread volatile bool is_inside __attribute__((tls_model("initial-exec")));

#define RESOLVE(name) KEEPING_ERRNO(next.name = dlsym(RTLD_NEXT, #name))

static bool find_allocator(void)
{
	if (resolution == UNRESOLVED) {
		resolution = RESOLVING;
		RESOLVE(malloc);
		RESOLVE(calloc);
		RESOLVE(realloc);
		RESOLVE(free);
		RESOLVE(memalign);
		RESOLVE(aligned_alloc);
		RESOLVE(posix_memalign);
		RESOLVE(valloc);
		RESOLVE(pvalloc);
		resolution = RESOLVED;
	}
	return resolution == RESOLVED;
}

static void *allocate_early(size_t size)
{
	const size_t unit = _Alignof(max_align_t);
	char *block = early_memory + early_size;

	if (size >= sizeof(early_memory) - early_size)
		return NULL;
	early_size += (size / unit + 1) * unit;
	return block;
}

static bool is_early(const void *block)
{
	return (uintptr_t)block - (uintptr_t)early_memory < sizeof(early_memory);
}

/* The collector is loaded now: inside malloc, the caller might hold a lock that dlopen needs. */
__attribute__((constructor)) static void start(void)
{
	__itt_heap_function function;

	KEEPING_ERRNO(function = __itt_heap_function_create("CRT", "Memory"));
	__atomic_store_n(&heap, function, __ATOMIC_RELEASE);
}

/* Returns whether this call is one to report. */
static bool enter(void)
{
	if (!__atomic_load_n(&heap, __ATOMIC_ACQUIRE) || is_inside)
		return false;
	is_inside = true;
	return true;
}

static bool begin_allocation(size_t size, bool is_zeroed)
{
	if (!enter())
		return false;
	KEEPING_ERRNO(__itt_heap_allocate_begin(heap, size, is_zeroed));
	return true;
}

static void *end_allocation(void *block, size_t size, bool is_zeroed)
{
	KEEPING_ERRNO(__itt_heap_allocate_end(heap, &block, size, is_zeroed));
	is_inside = false;
	return block;
}

#define REPORTED(call, size, is_zeroed) \
	(begin_allocation(size, is_zeroed) ? end_allocation(call, size, is_zeroed) : (call))

/* The parameters are named as in libc's headers. */
exported void *malloc(size_t size)
{
	return find_allocator() ? REPORTED(next.malloc(size), size, false) : allocate_early(size);
}

exported void *calloc(size_t nmemb, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(nmemb, size, &total))
		total = SIZE_MAX;
	return find_allocator() ? REPORTED(next.calloc(nmemb, size), total, true)
				: allocate_early(total);
}

exported void *memalign(size_t alignment, size_t size)
{
	return find_allocator() ? REPORTED(next.memalign(alignment, size), size, false) : NULL;
}

exported void *aligned_alloc(size_t alignment, size_t size)
{
	return find_allocator() ? REPORTED(next.aligned_alloc(alignment, size), size, false) : NULL;
}

exported void *valloc(size_t size)
{
	return find_allocator() ? REPORTED(next.valloc(size), size, false) : NULL;
}

exported void *pvalloc(size_t size)
{
	return find_allocator() ? REPORTED(next.pvalloc(size), size, false) : NULL;
}

exported int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	int err;

	if (!find_allocator())
		return ENOMEM;
	if (!begin_allocation(size, false))
		return next.posix_memalign(memptr, alignment, size);
	err = next.posix_memalign(memptr, alignment, size);
	end_allocation(err ? NULL : *memptr, size, false);
	return err;
}

/* An early block's size is not kept, but all that follows it in the array can be read. */
static void *move_early(const char *old, size_t size)
{
	size_t readable = old ? (size_t)(early_memory + sizeof(early_memory) - old) : 0;
	void *block = malloc(size);

	if (block && old)
		memmove(block, old, size < readable ? size : readable);
	return block;
}

exported void *realloc(void *ptr, size_t size)
{
	void *block;

	if (!find_allocator() || is_early(ptr))
		return move_early(ptr, size);
	if (!enter())
		return next.realloc(ptr, size);
	KEEPING_ERRNO(__itt_heap_reallocate_begin(heap, ptr, size, false));
	block = next.realloc(ptr, size);
	KEEPING_ERRNO(__itt_heap_reallocate_end(heap, ptr, &block, size, false));
	is_inside = false;
	return block;
}

exported void free(void *ptr)
{
	if (!ptr || is_early(ptr) || !find_allocator())
		return;
	if (!enter()) {
		next.free(ptr);
		return;
	}
	KEEPING_ERRNO(__itt_heap_free_begin(heap, ptr));
	next.free(ptr);
	KEEPING_ERRNO(__itt_heap_free_end(heap, ptr));
	is_inside = false;
}
