// SPDX-License-Identifier: BSD-3-Clause
/* Heap calls. They come from inside an allocator, and are emitted only on request. */
#include "collector/emit.h"
#include "collector/entry_point.h"
#include "collector/handles.h"
#include "collector/keys.h"

struct heap_function {
	u32 domain;
	u32 name;
};

static void init_heap_function(void *handle, const struct name_entry *entry)
{
	*(struct heap_function *)handle = (struct heap_function){ entry->owner, entry->id };
}

static void *heap_function_create(const char *name, const char *domain)
{
	static const struct handle_type type = { sizeof(struct heap_function), init_heap_function };
	struct name_key key =
		text_key(NAME_HEAP_FUNCTION, domain__id(domain_create(domain)), 0, name);

	return names__intern(&key, &type);
}

static void emit_heap(const struct heap_function *function, enum heap_action action,
		      const void *address, size_t size)
{
	u64 payload[] = { (uintptr_t)address, size };

	if (address && gate__is_open_to(CLASS_HEAP) && !self.heap_depth)
		emit(&(struct event){ .op = OP_HEAP,
				      .detail = action,
				      .domain = function ? function->domain : 0,
				      .name = function ? function->name : 0,
				      .payload = payload,
				      .size = sizeof(payload) });
}

static void heap_allocate_end(const void *function, void *const *block, size_t size,
			      int initialized)
{
	emit_heap(function, HEAP_ALLOCATE, block ? *block : NULL, size);
}

/* Before the free: after it, another thread can be given the same address. */
static void heap_free_begin(const void *function, const void *block)
{
	emit_heap(function, HEAP_FREE, block, 0);
}

static void heap_reallocate_begin(const void *function, const void *old, size_t size,
				  int initialized)
{
	emit_heap(function, size ? HEAP_RESIZE : HEAP_FREE, old, size);
}

static void heap_reallocate_end(const void *function, const void *old, void *const *block,
				size_t size, int initialized)
{
	if (block && *block)
		emit_heap(function, HEAP_ALLOCATE, *block, size);
	else if (size)
		emit_heap(function, HEAP_RESIZE_FAILED, old, size);
}

static void heap_internal_access_begin(void)
{
	self.heap_depth += self.heap_depth < __UINT8_MAX__;
}

static void heap_internal_access_end(void)
{
	self.heap_depth -= self.heap_depth > 0;
}

const struct entry_point heap_entry_points[] = {
	ENTRY_POINT(heap_function_create),     ENTRY_POINT(heap_allocate_end),
	ENTRY_POINT(heap_free_begin),	       ENTRY_POINT(heap_reallocate_begin),
	ENTRY_POINT(heap_reallocate_end),      ENTRY_POINT(heap_internal_access_begin),
	ENTRY_POINT(heap_internal_access_end), {},
};
