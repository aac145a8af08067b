// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/allocations.h"

#include "analyze/stats/labels.h"

/* Past either, a new nesting of tasks no longer counts towards the outer ones. */
#define MAX_PATHS (1U << 20)
#define MAX_PATH_NAMES 256

/* A nesting of tasks. It outlives them, so that a late free still finds all who held the block. */
struct path {
	const struct path *outer; /* never a recursive one */
	struct task_heap *task;
	u32 names;
	bool is_recursive; /* the task is also further out, and must count only once */
};

/* Kept by the address of a task, so it may be that of an earlier one. */
struct known_path {
	u64 serial;
	const struct path *path;
};

struct block {
	const struct path *path;
	const struct label *function;
	u64 size;
};

static struct process_heap *heap_of(struct allocations *allocations, const struct process *process)
{
	struct process_heap **heap = vec_at(&allocations->current, process->index);

	if (!*heap) {
		*heap = xcalloc(1, sizeof(**heap));
		vec_push(&allocations->heaps, *heap);
	}
	(*heap)->pid = process->pid;
	(*heap)->name = process->name;
	return *heap;
}

static struct task_heap *task_of(struct process_heap *heap, const struct label *label)
{
	struct task_heap *task = map__get(&heap->tasks_by_label, (uintptr_t)label);

	if (!task) {
		task = xmemdup(&(struct task_heap){ .label = label }, sizeof(*task));
		map__put(&heap->tasks_by_label, (uintptr_t)label, task);
		vec_push(&heap->tasks, task);
	}
	return task;
}

static const struct path *extend_path(struct allocations *allocations, struct process_heap *heap,
				      const struct path *outer, const struct label *label)
{
	const struct path *base = outer && outer->is_recursive ? outer->outer : outer;
	const void *identity[] = { base, label };
	u64 key = hash_bytes(identity, sizeof(identity));
	struct path *path = map__get(&heap->paths, key);

	if (path)
		return path;
	if (base && (allocations->path_count >= MAX_PATHS || base->names == MAX_PATH_NAMES)) {
		allocations->cut_paths++;
		return extend_path(allocations, heap, NULL, label);
	}
	path = xmemdup(&(struct path){ base, task_of(heap, label), base ? base->names + 1 : 1 },
		       sizeof(*path));
	for (; base; base = base->outer)
		path->is_recursive |= base->task == path->task;
	map__put(&heap->paths, key, path);
	allocations->path_count++;
	return path;
}

static const struct path *path_of(struct allocations *allocations, struct process_heap *heap,
				  const struct span *task)
{
	const struct path *path = NULL;

	for (; task; task = task->parent) {
		const struct known_path *known = map__get(&heap->paths_by_task, (uintptr_t)task);

		if (known && known->serial == task->serial) {
			path = known->path;
			break;
		}
		vec_push(&allocations->stack, task);
	}
	while (allocations->stack.count) {
		struct known_path *known;

		task = allocations->stack.items[--allocations->stack.count];
		path = extend_path(allocations, heap, path, task->label);
		known = map__get_or_make(&heap->paths_by_task, (uintptr_t)task, sizeof(*known));
		*known = (struct known_path){ task->serial, path };
	}
	return path ?: extend_path(allocations, heap, NULL, NULL);
}

static void heap_usage__change(struct heap_usage *usage, const struct block_change *change)
{
	if (!change->is_live) {
		usage->live_blocks--;
		usage->live_bytes -= change->size;
		return;
	}
	usage->live_blocks++;
	usage->live_bytes += change->size;
	usage->peak_bytes = MAX(usage->peak_bytes, usage->live_bytes);
	if (change->call->detail == HEAP_ALLOCATE) {
		usage->allocations++;
		usage->allocated_bytes += change->size;
	}
}

static void account(struct allocations *allocations, struct process_heap *heap,
		    const struct point *call, const struct block *block, bool is_live)
{
	const struct block_change change = { call, heap, block->function, block->size, is_live };

	allocations->block_count += is_live ? 1 : -1;
	heap_usage__change(&heap->usage, &change);
	heap_usage__change(&block->path->task->own, &change);
	for (const struct path *path = block->path; path; path = path->outer)
		if (!path->is_recursive)
			heap_usage__change(&path->task->with_children, &change);
	if (allocations->on_change)
		allocations->on_change(allocations->context, &change);
}

static void add_block(struct allocations *allocations, struct process_heap *heap,
		      const struct point *call, struct block *block)
{
	struct block *old = map__put(&heap->blocks, call->address, block);

	/* The address is in use again, so it was freed unseen. */
	if (old)
		account(allocations, heap, call, old, false);
	free(old);
	account(allocations, heap, call, block, true);
}

static struct block *remove_block(struct allocations *allocations, struct process_heap *heap,
				  const struct point *call)
{
	struct block *block = map__remove(&heap->blocks, call->address);

	if (block)
		account(allocations, heap, call, block, false);
	else if (call->address)
		heap->unknown_frees++;
	return block;
}

static void allocate(struct allocations *allocations, struct process_heap *heap,
		     const struct point *call)
{
	struct block block = { .function = call->label, .size = call->size };

	if (!call->address)
		return;
	if (allocations->block_count >= MAX_LIVE_BLOCKS) {
		heap->untracked++;
		return;
	}
	block.path = path_of(allocations, heap, call->thread->task);
	add_block(allocations, heap, call, xmemdup(&block, sizeof(block)));
}

void allocations__add(struct allocations *allocations, const struct point *call)
{
	struct process_heap *heap = heap_of(allocations, call->thread->process);
	struct block *block;

	switch (call->detail) {
	case HEAP_ALLOCATE:
		allocate(allocations, heap, call);
		break;
	case HEAP_FREE:
		free(remove_block(allocations, heap, call));
		break;
	case HEAP_RESIZE:
		free(map__remove(&heap->resizing, call->thread->index));
		block = remove_block(allocations, heap, call);
		if (block)
			map__put(&heap->resizing, call->thread->index, block);
		break;
	case HEAP_RESIZE_FAILED:
		block = map__remove(&heap->resizing, call->thread->index);
		if (block)
			add_block(allocations, heap, call, block);
		break;
	default:
		break;
	}
}

static int compare_tasks(const void *left, const void *right)
{
	const struct task_heap *a = *(void *const *)left, *b = *(void *const *)right;
	int order = COMPARE(b->own.live_bytes, a->own.live_bytes)
			    ?: COMPARE(b->own.peak_bytes, a->own.peak_bytes);

	if (!a->label || !b->label)
		return order ?: COMPARE(!a->label, !b->label);
	return order ?: compare_labels(a->label, b->label);
}

static int compare_leaks(const void *left, const void *right)
{
	const struct leak *a = left, *b = right;

	return COMPARE(b->size * b->count, a->size * a->count) ?: COMPARE(b->size, a->size);
}

static void end_heap(struct allocations *allocations, struct process_heap *heap)
{
	struct map counts = {};

	map_for_each(entry, &heap->blocks) {
		u64 size = ((const struct block *)entry->value)->size;

		map__put(&counts, size, (void *)((uintptr_t)map__get(&counts, size) + 1));
	}
	map_for_each(entry, &counts)
		vec_push(&heap->leaks, (struct leak){ entry->key, (uintptr_t)entry->value });
	map__free(&counts);
	vec_sort(&heap->leaks, compare_leaks);
	vec_sort(&heap->tasks, compare_tasks);

	allocations->block_count -= heap->blocks.count;
	allocations->path_count -= heap->paths.count;
	map__free_values(&heap->blocks);
	map__free_values(&heap->resizing);
	map__free_values(&heap->paths);
	map__free_values(&heap->paths_by_task);
}

bool allocations__end_process(struct allocations *allocations, const struct process *process)
{
	struct process_heap **heap = vec_at(&allocations->current, process->index);

	if (!*heap)
		return false;
	end_heap(allocations, *heap);
	*heap = NULL;
	return true;
}

void allocations__finish(struct allocations *allocations)
{
	vec_for_each(heap, &allocations->current)
		if (*heap)
			end_heap(allocations, *heap);
	vec_free(&allocations->current);
}

void allocations__free(struct allocations *allocations)
{
	allocations__finish(allocations);
	vec_for_each(heap, &allocations->heaps) {
		map__free_values(&(*heap)->tasks_by_label);
		vec_free(&(*heap)->tasks);
		vec_free(&(*heap)->leaks);
		free(*heap);
	}
	vec_free(&allocations->heaps);
	vec_free(&allocations->stack);
}
