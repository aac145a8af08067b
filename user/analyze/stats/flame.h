/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The trees that flame graphs are drawn from. A node is a path: the processes of one name, their
 * nested tasks, outermost first, and in the trees of stacks the functions below those. Instances
 * that were cut add the part seen.
 */
#pragma once

#include "timeline/timeline.h"
#include "util/map.h"
#include "util/vec.h"

/* Past either limit, time goes to a child named "[other]", so that the totals stay right. */
#define FLAME_MAX_NODES 32768
#define FLAME_MAX_DEPTH 512

enum flame_kind {
	FLAME_TASKS,   /* the time of tasks, by state */
	FLAME_SAMPLES, /* sampled stacks, each worth one period of running time */
	FLAME_BLOCKED, /* the stacks on which threads blocked, each worth its wait */
	FLAME_KINDS,
};

struct flame_node {
	const char *name;	   /* also "all", "[no task]" or "[other]" */
	const char *process;	   /* the name at the start of its path */
	const struct label *label; /* NULL unless it is a task */
	const struct frame *frame; /* NULL unless it is a function */
	struct flame_node *parent; /* NULL for the root */
	u32 depth;		   /* 0 for the root */
	u64 count;		   /* instances, samples or waits whose path ends here */
	u64 self_ns[THREAD_STATES];

	/* Set by flame__finish. Siblings are in order of name. */
	struct flame_node *first_child;
	struct flame_node *next_sibling;
	u64 total_ns[THREAD_STATES]; /* with all below it */
};

struct flame_tree {
	struct flame_node root; /* without children if the trace has nothing of the kind */
	VEC(struct flame_node *) nodes;
	struct map by_path;
	VEC(struct flame_node *) by_task; /* by the index of its path: the last that was used */
	bool is_truncated;
};

/* All zero is an empty one. It must not move, and its names last as long as the timeline. */
struct flame {
	struct flame_tree trees[FLAME_KINDS];
	struct flame_tree
		unnested; /* overlapped tasks, frames and the like, under their processes */
	const struct timeline *timeline;
	/* By process, from its first task to an exec: a task must lie where its children do. */
	VEC(const char *) process_names;
	/* By thread. When the trace ends, its tasks are cut before its wait is shown. */
	VEC(struct flame_node *) cut_while_blocked;
	VEC(const struct task_path *) new_paths; /* scratch */
};

struct observer flame__observer(struct flame *flame, const struct timeline *timeline);
/* Call once, after the last event. */
void flame__finish(struct flame *flame);
void flame__free(struct flame *flame);

/* Walks a finished tree, parents first, from its root to NULL. */
const struct flame_node *flame_node__next(const struct flame_node *node);

/* The sum of `self_ns` or `total_ns`. */
static inline u64 sum_of_states(const u64 ns[THREAD_STATES])
{
	return ns[STATE_RUNNING] + ns[STATE_RUNNABLE] + ns[STATE_BLOCKED] + ns[STATE_UNKNOWN];
}
