// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/flame.h"

static const char other_name[] = "[other]";

/* `wanted` has a name, and a label or a frame if it stands for one. */
static struct flame_node *child_of(struct flame_tree *tree, struct flame_node *parent,
				   const struct flame_node *wanted)
{
	const void *identity[] = { parent, wanted->name, wanted->label, wanted->frame };
	u64 key = hash_bytes(identity, sizeof(identity));
	struct flame_node *node = map__get(&tree->by_path, key);

	if (likely(node))
		return node;
	if (parent->name == other_name)
		return parent;
	if (wanted->name != other_name &&
	    (tree->nodes.count >= FLAME_MAX_NODES || parent->depth >= FLAME_MAX_DEPTH)) {
		tree->is_truncated = true;
		return child_of(tree, parent, &(struct flame_node){ .name = other_name });
	}
	node = xmemdup(wanted, sizeof(*node));
	node->parent = parent;
	node->process = parent->parent ? parent->process : node->name;
	node->depth = parent->depth + 1;
	map__put(&tree->by_path, key, node);
	vec_push(&tree->nodes, node);
	return node;
}

static struct flame_node *node_of_process(struct flame_tree *tree, const char *process)
{
	return child_of(tree, &tree->root, &(struct flame_node){ .name = process });
}

static struct flame_node *known_node(struct flame_tree *tree, const char *process,
				     const struct task_path *path)
{
	struct flame_node *node = *vec_at(&tree->by_task, path->index);

	return node && node->process == process ? node : NULL;
}

/* Tasks that the filter hides are passed over. Returns the process's node for none. */
static struct flame_node *node_of_path(struct flame *flame, enum flame_kind kind,
				       const char *process, const struct task_path *path)
{
	struct flame_tree *tree = &flame->trees[kind];
	struct flame_node *node;

	for (; path && !known_node(tree, process, path); path = path->parent)
		vec_push(&flame->new_paths, path);
	node = path ? tree->by_task.items[path->index] : node_of_process(tree, process);
	while (flame->new_paths.count) {
		path = flame->new_paths.items[--flame->new_paths.count];
		if (path->is_selected)
			node = child_of(tree, node,
					&(struct flame_node){ .name = path->label->name,
							      .label = path->label });
		tree->by_task.items[path->index] = node;
	}
	return node;
}

/* Where the stacks of a thread go while it works on `task`, which may be NULL. */
static struct flame_node *node_for_stacks(struct flame *flame, enum flame_kind kind,
					  const struct thread *thread, const struct span *task)
{
	struct flame_node *node =
		node_of_path(flame, kind, thread->process->name, span__path(task));

	/* A process that has no tasks needs no level that says so. */
	if (node->depth > 1 || !thread->process->itt_events)
		return node;
	return child_of(&flame->trees[kind], node, &(struct flame_node){ .name = "[no task]" });
}

static void add_unnested(struct flame_tree *tree, const struct span *span)
{
	struct flame_node *node =
		child_of(tree, node_of_process(tree, span->thread->process->name),
			 &(struct flame_node){ .name = span->label->name, .label = span->label });

	node->count++;
	for (int state = 0; state < THREAD_STATES; state++)
		node->self_ns[state] += span->state_ns[state];
}

static void end_task(struct flame *flame, const struct span *span)
{
	const char **process = vec_at(&flame->process_names, span->thread->process->index);
	const struct task_path *path = span__path(span);
	struct flame_node *node, *outer;

	if (unlikely(span->cut & CUT_END) && span->thread->state == STATE_BLOCKED && !span->track &&
	    !*vec_at(&flame->cut_while_blocked, span->thread->index))
		flame->cut_while_blocked.items[span->thread->index] =
			node_for_stacks(flame, FLAME_BLOCKED, span->thread, span);
	if (unlikely(!*process))
		*process = span->thread->process->name;
	node = node_of_path(flame, FLAME_TASKS, *process, path);
	outer = path->parent ? node_of_path(flame, FLAME_TASKS, *process, path->parent) : NULL;
	node->count++;
	for (int state = 0; state < THREAD_STATES; state++) {
		node->self_ns[state] += span->state_ns[state];
		if (outer && (outer->depth > 1 || outer == node))
			outer->self_ns[state] -= span->state_ns[state];
	}
}

static void end_span(void *context, struct span *span)
{
	struct flame *flame = context;

	if (span->kind == SPAN_TASK)
		end_task(flame, span);
	else if (span->kind != SPAN_SYNC_WAIT && span->kind != SPAN_SYNC_HOLD)
		add_unnested(&flame->unnested, span);
}

static void note_exec(void *context, const struct sched_event *event)
{
	struct flame *flame = context;

	if (event->kind == SCHED_EXEC)
		*vec_at(&flame->process_names, event->thread->process->index) = NULL;
}

static void add_stack(struct flame_tree *tree, struct flame_node *node, const struct stack *stack,
		      enum thread_state state, u64 ns)
{
	for (u32 i = stack->depth; i--;)
		node = child_of(tree, node,
				&(struct flame_node){ .name = stack->frames[i]->function,
						      .frame = stack->frames[i] });
	node->count++;
	node->self_ns[state] += ns;
}

static void add_sample(void *context, const struct sample *sample)
{
	struct flame *flame = context;

	if (!thread__is_selected(sample->thread))
		return;
	add_stack(
		&flame->trees[FLAME_SAMPLES],
		node_for_stacks(flame, FLAME_SAMPLES, sample->thread, sample->thread->segment.span),
		sample->stack, STATE_RUNNING, sample->period_ns);
}

static void add_wait(void *context, const struct stretch *wait)
{
	struct flame *flame = context;
	struct flame_node **cut;

	if (wait->state != STATE_BLOCKED)
		return;
	cut = vec_at(&flame->cut_while_blocked, wait->thread->index);
	if (wait->stack && thread__is_selected(wait->thread))
		add_stack(&flame->trees[FLAME_BLOCKED],
			  *cut
				  ?: node_for_stacks(flame, FLAME_BLOCKED, wait->thread,
						     wait->thread->segment.span),
			  wait->stack, STATE_BLOCKED, wait->end - wait->start);
	*cut = NULL;
}

struct observer flame__observer(struct flame *flame, const struct timeline *timeline)
{
	flame->timeline = timeline;
	for (int kind = 0; kind < FLAME_KINDS; kind++)
		flame->trees[kind].root.name = "all";
	flame->unnested.root.name = "all";
	return (struct observer){
		.context = flame,
		.span_end = end_span,
		.sched = note_exec,
		.stretch = add_wait,
		.sample = add_sample,
	};
}

static const char *origin_of(const struct flame_node *node)
{
	return node->label ? node->label->domain : node->frame ? node->frame->module : "";
}

/* Children come before their parents, and siblings in reverse, to be pushed onto a list. */
static int compare_nodes(const void *left, const void *right)
{
	const struct flame_node *a = *(void *const *)left, *b = *(void *const *)right;
	int order = COMPARE(b->depth, a->depth) ?: strcmp(b->name, a->name);

	return order ?: strcmp(origin_of(b), origin_of(a));
}

static void link_to_parent(struct flame_node *node)
{
	if (!node->count && !node->first_child)
		return;
	for (int state = 0; state < THREAD_STATES; state++) {
		/* Times that the program chose can make children outlast their parent. */
		node->self_ns[state] = MAX((s64)node->self_ns[state], 0);
		node->total_ns[state] += node->self_ns[state];
		node->parent->total_ns[state] += node->total_ns[state];
	}
	node->next_sibling = node->parent->first_child;
	node->parent->first_child = node;
}

static void finish_tree(struct flame_tree *tree)
{
	vec_sort(&tree->nodes, compare_nodes);
	vec_for_each(node, &tree->nodes)
		link_to_parent(*node);
}

void flame__finish(struct flame *flame)
{
	for (int kind = 0; kind < FLAME_KINDS; kind++)
		finish_tree(&flame->trees[kind]);
	finish_tree(&flame->unnested);
}

const struct flame_node *flame_node__next(const struct flame_node *node)
{
	if (node->first_child)
		return node->first_child;
	while (node && !node->next_sibling)
		node = node->parent;
	return node ? node->next_sibling : NULL;
}

static void free_tree(struct flame_tree *tree)
{
	map__free_values(&tree->by_path);
	vec_free(&tree->nodes);
	vec_free(&tree->by_task);
}

void flame__free(struct flame *flame)
{
	for (int kind = 0; kind < FLAME_KINDS; kind++)
		free_tree(&flame->trees[kind]);
	free_tree(&flame->unnested);
	vec_free(&flame->process_names);
	vec_free(&flame->cut_while_blocked);
	vec_free(&flame->new_paths);
}
