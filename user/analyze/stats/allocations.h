/* SPDX-License-Identifier: BSD-3-Clause */
/* Follows the heap calls: which blocks are live, and which task allocated them. */
#pragma once

#include "timeline/model.h"
#include "util/map.h"
#include "util/vec.h"

/* Over all processes. Allocations beyond it are only counted, as `untracked`. */
#define MAX_LIVE_BLOCKS (1U << 22)

struct heap_usage {
	u64 allocations;
	u64 allocated_bytes;
	u64 live_blocks;
	u64 live_bytes;
	u64 peak_bytes;
};

/* A block stays with the task that allocated it, whoever frees it. */
struct task_heap {
	const struct label *label; /* NULL for what was allocated outside any task */
	struct heap_usage own;
	struct heap_usage with_children;
};

struct leak {
	u64 size;
	u64 count;
};

/* The heap of one program: a process has a new one after each exec. */
struct process_heap {
	u32 pid;
	const char *name;
	struct heap_usage usage;
	u64 unknown_frees; /* of blocks whose allocation is not in the trace */
	u64 untracked;
	VEC(struct task_heap *) tasks; /* most live bytes first, once it has ended */
	VEC(struct leak) leaks;	       /* likewise, and empty until then */

	struct map blocks;   /* by address */
	struct map resizing; /* by thread index: the block that a failure would bring back */
	struct map tasks_by_label;
	struct map paths;
	struct map paths_by_task;
};

struct block_change {
	const struct point *call;
	const struct process_heap *heap;
	const struct label *function; /* that allocated the block */
	u64 size;
	bool is_live;
};

/* All zero is an empty one. It points at the timeline's labels and names. */
struct allocations {
	void (*on_change)(void *context, const struct block_change *change); /* may be NULL */
	void *context;
	VEC(struct process_heap *) heaps;   /* in the order of their first calls */
	VEC(struct process_heap *) current; /* by process */
	VEC(const struct span *) stack;	    /* scratch */
	size_t block_count;
	size_t path_count;
	u64 cut_paths; /* tasks whose blocks do not count towards those around them */
};

void allocations__add(struct allocations *allocations, const struct point *call);
/* For an exec: what is live has leaked. Returns whether the process had a heap. */
bool allocations__end_process(struct allocations *allocations, const struct process *process);
/* Ends every heap. */
void allocations__finish(struct allocations *allocations);
void allocations__free(struct allocations *allocations);
