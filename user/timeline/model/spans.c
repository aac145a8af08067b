// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/effort.h"
#include "timeline/model/span_life.h"
#include "timeline/model/threads.h"
#include "timeline/model/totals.h"

#define MAX_ARGUMENTS 256	       /* on one span */
#define MAX_ARGUMENT_BYTES (16U << 20) /* on all open spans */
/* When others have used that up: what a process may still have, and all together. */
#define RESERVED_ARGUMENT_BYTES (64U << 10)
#define MAX_ARGUMENT_BYTES_WITH_RESERVES ((size_t)2 * MAX_ARGUMENT_BYTES)
/* So many overlapped tasks, each the parent of the next, share a thread's time. */
#define MAX_OWNERS 8

struct spans *spans__new(void)
{
	return xcalloc(1, sizeof(struct spans));
}

void spans__free(struct spans *spans)
{
	while (spans->free) {
		struct span_node *node = spans->free;

		spans->free = node->next;
		free(node);
	}
	map__free(&spans->open_by_key);
	free(spans);
}

void span_life__find_owner(struct model *model, struct span_node *node, struct span_node *inherited)
{
	struct span_node *owner = inherited, *parent = NULL;
	int owners = 0;

	if (!entity_id_is_null(&node->span.parent_id))
		parent = links__open_span(model, node->thread, &node->span.parent_id);
	if (parent)
		owner = parent->span.kind == SPAN_OVERLAPPED ? parent : parent->owner;
	while (owner && owner->has_ended)
		owner = owner->owner;
	for (const struct span_node *each = owner; each; each = each->owner)
		owners++;
	if (!owner || (owners >= MAX_OWNERS && node->span.kind == SPAN_OVERLAPPED))
		return;
	node->owner = owner;
	owner->users++;
}

static void recycle(struct spans *spans, struct span_node *node)
{
	node->owner = NULL;
	node->next = spans->free;
	spans->free = node;
}

void spans__put_owner(struct model *model, struct span_node *owner)
{
	while (owner && !--owner->users && owner->has_ended) {
		struct span_node *next = owner->owner;

		recycle(model->spans, owner);
		owner = next;
	}
}

void span_life__move_start(struct span_node *node, s64 start)
{
	node->span.start = start;
	node->span.cut |= CUT_START;
	node->span.children_ns = 0;
	if (node->reading)
		totals__read(node->thread, start, node->reading);
	if (node->effort)
		effort__restart(node);
}

/* Times that a program gives, and those that come late, can leave a split that makes no sense. */
static void check_split(struct reading *split, s64 duration)
{
	s64 sum = 0;

	for (int reason = 0; reason < REASONS; reason++) {
		if (split->ns[reason] < 0 || split->ns[reason] > duration - sum) {
			*split = (struct reading){};
			sum = 0;
			break;
		}
		sum += split->ns[reason];
	}
	split->ns[REASON_UNKNOWN] += duration - sum;
}

void span_life__split(const struct span_node *node, s64 end, struct reading *split)
{
	const struct span *span = &node->span;
	struct reading start;

	*split = (struct reading){};
	if (node->settled) {
		*split = *node->settled;
	} else if (node->effort) {
		effort__split(node, end, split);
	} else if (!node->is_threadless) {
		if (node->reading && !node->has_own_time)
			start = *node->reading;
		else
			totals__read(node->thread, span->start, &start);
		/* What the thread will do after now is not known. */
		totals__add_since(node->thread, &start,
				  node->has_own_time
					  ? CLAMP(node->process->model->now, span->start, end)
					  : end,
				  split);
		/* Its thread may have run any of the tasks that were open, or none of them. */
		for (int reason = 0; span->kind == SPAN_OVERLAPPED && reason < REASONS; reason++)
			if (reason__state(reason) == STATE_RUNNING)
				split->ns[reason] = 0;
	}
	check_split(split, end - span->start);
}

void span_life__close_with_split(struct model *model, struct span_node *node)
{
	struct span *span = &node->span;
	struct reading split;

	span_life__split(node, span->end, &split);
	for (int reason = 0; reason < REASONS; reason++)
		span->state_ns[reason__state(reason)] += split.ns[reason];
	span->reason_ns = split.ns;
	show_end(model, node);
	span->reason_ns = NULL;
	span_life__release(model, node);
}

void spans__settle(struct span_node *node, s64 end)
{
	struct reading *split = node->settled ?: xmalloc(sizeof(*split));

	node->settled = NULL;
	node->span.end = MAX(end, node->span.start);
	span_life__split(node, node->span.end, split);
	node->settled = split;
}

void span__split_so_far(const struct span *span, s64 time, s64 state_ns[THREAD_STATES])
{
	struct reading split;

	span_life__split(span_node_of(span), MAX(time, span->start), &split);
	memset(state_ns, 0, THREAD_STATES * sizeof(*state_ns));
	for (int reason = 0; reason < REASONS; reason++)
		state_ns[reason__state(reason)] += split.ns[reason];
}

static size_t argument_size(const struct value *value)
{
	return sizeof(struct argument) + (size_t)value->count * value_type_size(value->type);
}

static void free_arguments(struct spans *spans, struct span_node *node)
{
	const struct argument *argument = node->span.arguments;

	while (argument) {
		const struct argument *next = argument->next;

		spans->argument_bytes -= argument_size(&argument->value);
		node->process->argument_bytes -= argument_size(&argument->value);
		free((void *)argument);
		argument = next;
	}
}

void span_life__release(struct model *model, struct span_node *node)
{
	free_arguments(model->spans, node);
	free(node->reading);
	free(node->settled);
	effort__free(node->effort);
	node->reading = node->settled = NULL;
	node->effort = NULL;
	node->has_ended = true;
	node->users++;
	spans__put_owner(model, node);
}

void spans__add_argument(struct model *model, struct span_node *node, const char *key,
			 const struct value *value)
{
	size_t size = argument_size(value);
	size_t limit = node->process->argument_bytes < RESERVED_ARGUMENT_BYTES
			       ? MAX_ARGUMENT_BYTES_WITH_RESERVES
			       : MAX_ARGUMENT_BYTES;
	struct argument *argument;

	if (node->argument_count >= MAX_ARGUMENTS || model->spans->argument_bytes + size > limit) {
		model__note(model, ANOMALY_TOO_MANY_ARGUMENTS);
		return;
	}
	argument = xmalloc(size);
	*argument = (struct argument){ .key = key, .value = *value };
	argument->value.data = memcpy(argument + 1, value->data, size - sizeof(*argument));
	if (node->argument_count++)
		node->last_argument->next = argument;
	else
		node->span.arguments = argument;
	node->last_argument = argument;
	model->spans->argument_bytes += size;
	node->process->argument_bytes += size;
}

static void show_stack(struct model *model, const struct task_stack *stack)
{
	VEC(struct span_node *) tasks = {};

	for (struct span_node *node = stack->top; node; node = node->next)
		vec_push(&tasks, node);
	while (tasks.count)
		show_span(model, tasks.items[--tasks.count]);
	vec_free(&tasks);
}

void spans__show_open(struct model *model)
{
	vec_for_each(thread, threads__all(model))
		show_stack(model, &(*thread)->own_stack);
	vec_for_each(process, threads__processes(model)) {
		for (struct track_node *track = (*process)->tracks; track; track = track->next)
			show_stack(model, &track->stack);
		for (struct span_node *node = (*process)->oldest_span; node; node = node->newer)
			if (!is_tentative(node->span.kind) && !node->settled)
				show_span(model, node);
	}
}

static void visit_stack(const struct task_stack *stack,
			void (*visit)(void *context, const struct span *span), void *context)
{
	for (const struct span_node *node = stack->top; node; node = node->next)
		if (node->is_shown)
			visit(context, &node->span);
}

void spans__visit_shown(struct model *model, void (*visit)(void *context, const struct span *span),
			void *context)
{
	vec_for_each(thread, threads__all(model))
		visit_stack(&(*thread)->own_stack, visit, context);
	vec_for_each(process, threads__processes(model)) {
		for (struct track_node *track = (*process)->tracks; track; track = track->next)
			visit_stack(&track->stack, visit, context);
		for (struct span_node *node = (*process)->oldest_span; node; node = node->newer)
			if (node->is_shown && !node->settled)
				visit(context, &node->span);
	}
}
