// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/span_life.h"

#define MAX_ARGUMENTS 256	       /* on one span */
#define MAX_ARGUMENT_BYTES (16U << 20) /* on all open spans */
/* When others have used that up: what a process may still have, and all together. */
#define RESERVED_ARGUMENT_BYTES (64U << 10)
#define MAX_ARGUMENT_BYTES_WITH_RESERVES ((size_t)2 * MAX_ARGUMENT_BYTES)

void spans__deinit(struct spans *spans)
{
	while (spans->free) {
		struct span_node *node = spans->free;

		spans->free = node->next;
		free(node);
	}
	map__free(&spans->open_by_id);
}

void timeline__attribute_own_times(const struct timeline *timeline, struct span_node *node)
{
	struct span *span = &node->span;
	s64 known_until = CLAMP(timeline->now, span->start, span->end), before[THREAD_STATES];

	if (node->is_threadless)
		known_until = span->start;
	read_states(node->thread, span->start, before);
	read_states(node->thread, known_until, span->state_ns);
	for (int state = 0; state < THREAD_STATES; state++)
		span->state_ns[state] -= before[state];
	span->state_ns[STATE_UNKNOWN] += span->end - known_until;
}

static size_t argument_size(const struct value *value)
{
	return sizeof(struct argument) + (size_t)value->count * value_type_size(value->type);
}

void spans__free_arguments(struct spans *spans, struct span_node *node)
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

void timeline__add_argument(struct timeline *timeline, struct span_node *node, const char *key,
			    const struct value *value)
{
	size_t size = argument_size(value);
	size_t limit = node->process->argument_bytes < RESERVED_ARGUMENT_BYTES
			       ? MAX_ARGUMENT_BYTES_WITH_RESERVES
			       : MAX_ARGUMENT_BYTES;
	struct argument *argument;

	if (node->argument_count >= MAX_ARGUMENTS ||
	    timeline->spans.argument_bytes + size > limit) {
		timeline->summary.anomalies[ANOMALY_TOO_MANY_ARGUMENTS]++;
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
	timeline->spans.argument_bytes += size;
	node->process->argument_bytes += size;
}

static void show_stack(struct timeline *timeline, const struct task_stack *stack)
{
	VEC(struct span_node *) tasks = {};

	for (struct span_node *node = stack->top; node; node = node->next)
		vec_push(&tasks, node);
	while (tasks.count)
		show_span(timeline, tasks.items[--tasks.count]);
	vec_free(&tasks);
}

void timeline__show_open_spans(struct timeline *timeline)
{
	vec_for_each(thread, &timeline->threads.threads)
		show_stack(timeline, &(*thread)->own_stack);
	vec_for_each(process, &timeline->threads.processes) {
		for (struct track_node *track = (*process)->tracks; track; track = track->next)
			show_stack(timeline, &track->stack);
		for (struct span_node *node = (*process)->oldest_span; node; node = node->newer)
			if (!is_tentative(node->span.kind))
				show_span(timeline, node);
	}
}

void timeline__split_open_span(const struct span *span, s64 time, s64 state_ns[THREAD_STATES])
{
	const struct span_node *node = container_of(span, struct span_node, span);

	read_states(node->thread, time, state_ns);
	for (int state = 0; state < THREAD_STATES; state++)
		state_ns[state] = node->is_threadless ? 0 : state_ns[state] - span->state_ns[state];
	if (node->is_threadless)
		state_ns[STATE_UNKNOWN] = time - span->start;
}

static void visit_stack(const struct task_stack *stack,
			void (*visit)(void *context, const struct span *span), void *context)
{
	for (const struct span_node *node = stack->top; node; node = node->next)
		if (node->is_shown)
			visit(context, &node->span);
}

void timeline__visit_open_spans(struct timeline *timeline,
				void (*visit)(void *context, const struct span *span),
				void *context)
{
	vec_for_each(thread, &timeline->threads.threads)
		visit_stack(&(*thread)->own_stack, visit, context);
	vec_for_each(process, &timeline->threads.processes) {
		for (struct track_node *track = (*process)->tracks; track; track = track->next)
			visit_stack(&track->stack, visit, context);
		for (struct span_node *node = (*process)->oldest_span; node; node = node->newer)
			if (node->is_shown)
				visit(context, &node->span);
	}
}
