// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/flame.h"

static const char other_name[] = "[other]";

struct open_task {
	const struct label *label;
	struct flame_node *nodes[FLAME_KINDS]; /* each is found when first needed */
	s64 children_ns[THREAD_STATES];
};

/* The open tasks of a thread or a track, but for those that the filter hides. */
struct flame_stack {
	VEC(struct open_task) tasks;
	/* When the trace ends, a blocked thread's tasks are cut before its wait is shown. */
	struct flame_node *cut_while_blocked;
};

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
	node->depth = parent->depth + 1;
	map__put(&tree->by_path, key, node);
	vec_push(&tree->nodes, node);
	return node;
}

static struct flame_node *innermost_task(struct flame *flame, enum flame_kind kind,
					 struct flame_stack *stack)
{
	struct flame_tree *tree = &flame->trees[kind];
	struct open_task *tasks = stack->tasks.items;
	size_t known = stack->tasks.count;
	struct flame_node *node;

	if (!known)
		return child_of(tree, &tree->root, &(struct flame_node){ .name = "[no task]" });
	while (known && !tasks[known - 1].nodes[kind])
		known--;
	node = known ? tasks[known - 1].nodes[kind] : &tree->root;
	for (struct open_task *task = tasks + known; task < tasks + stack->tasks.count; task++) {
		node = child_of(
			tree, node,
			&(struct flame_node){ .name = task->label->name, .label = task->label });
		task->nodes[kind] = node;
	}
	return node;
}

static struct flame_stack *stack_of(struct flame *flame, const struct span *task)
{
	return task->track ? vec_at(&flame->tracks, task->track->index)
			   : vec_at(&flame->threads, task->thread->index);
}

static void begin_task(void *context, struct span *span)
{
	struct flame_stack *stack;

	if (span->kind != SPAN_TASK)
		return;
	stack = stack_of(context, span);
	vec_push(&stack->tasks, (struct open_task){ .label = span->label });
}

static void end_task(void *context, struct span *span)
{
	struct flame_stack *stack;
	struct flame_node *node;
	struct open_task *task;

	if (span->kind != SPAN_TASK)
		return;
	stack = stack_of(context, span);
	if (unlikely(span->cut & CUT_END) && span->thread->state == STATE_BLOCKED && !span->track &&
	    !stack->cut_while_blocked)
		stack->cut_while_blocked = innermost_task(context, FLAME_BLOCKED, stack);
	node = innermost_task(context, FLAME_TASKS, stack);
	task = &stack->tasks.items[--stack->tasks.count];
	node->count++;
	for (int state = 0; state < THREAD_STATES; state++) {
		/* Times that the program chose can make children outlast their parent. */
		node->self_ns[state] += MAX(span->state_ns[state] - task->children_ns[state], 0);
		if (stack->tasks.count)
			task[-1].children_ns[state] =
				MIN((u64)task[-1].children_ns[state] + span->state_ns[state],
				    (u64)INT64_MAX);
	}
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
	struct flame_stack *stack = vec_at(&flame->threads, sample->thread->index);
	u32 hz = timeline__summary(flame->timeline)->host.sample_hz;

	if (!thread__is_selected(sample->thread))
		return;
	add_stack(&flame->trees[FLAME_SAMPLES], innermost_task(flame, FLAME_SAMPLES, stack),
		  sample->stack, STATE_RUNNING, NS_PER_S / MAX(hz, 1U));
}

static void add_wait(void *context, const struct state_span *wait)
{
	struct flame *flame = context;
	struct flame_stack *stack;

	if (wait->state != STATE_BLOCKED ||
	    (!wait->stack && wait->thread->index >= flame->threads.count))
		return;
	stack = vec_at(&flame->threads, wait->thread->index);
	if (wait->stack && thread__is_selected(wait->thread))
		add_stack(&flame->trees[FLAME_BLOCKED],
			  stack->cut_while_blocked ?: innermost_task(flame, FLAME_BLOCKED, stack),
			  wait->stack, STATE_BLOCKED, wait->end - wait->start);
	stack->cut_while_blocked = NULL;
}

struct observer flame__observer(struct flame *flame, const struct timeline *timeline)
{
	flame->timeline = timeline;
	for (int kind = 0; kind < FLAME_KINDS; kind++)
		flame->trees[kind].root.name = "all";
	return (struct observer){
		.context = flame,
		.span_begin = begin_task,
		.span_end = end_task,
		.state = add_wait,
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
		node->total_ns[state] += node->self_ns[state];
		node->parent->total_ns[state] += node->total_ns[state];
	}
	node->next_sibling = node->parent->first_child;
	node->parent->first_child = node;
}

void flame__finish(struct flame *flame)
{
	for (struct flame_tree *tree = flame->trees; tree < flame->trees + FLAME_KINDS; tree++) {
		vec_sort(&tree->nodes, compare_nodes);
		vec_for_each(node, &tree->nodes)
			link_to_parent(*node);
	}
}

const struct flame_node *flame_node__next(const struct flame_node *node)
{
	if (node->first_child)
		return node->first_child;
	while (node && !node->next_sibling)
		node = node->parent;
	return node ? node->next_sibling : NULL;
}

void flame__free(struct flame *flame)
{
	for (int kind = 0; kind < FLAME_KINDS; kind++) {
		map__free_values(&flame->trees[kind].by_path);
		vec_free(&flame->trees[kind].nodes);
	}
	vec_for_each(stack, &flame->threads)
		vec_free(&stack->tasks);
	vec_for_each(stack, &flame->tracks)
		vec_free(&stack->tasks);
	vec_free(&flame->threads);
	vec_free(&flame->tracks);
}
