// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/live/carry.h"

#include "timeline/model/threads.h"

struct carrier {
	struct chunk_builder *events;
	s64 time;
	byte_vec bytes;
	int err;
};

static void carry(struct carrier *carrier, const struct record *record)
{
	carrier->err = carrier->err ?: chunk_builder__add(carrier->events, record);
}

static bool is_alive(const struct thread_node *node)
{
	return node->thread.tid && !node->process->ended_at &&
	       (!node->ended_at || node->ended_at < node->last_event_time);
}

static u32 track_id_of(const struct track *track)
{
	return track ? container_of(track, struct track_node, track)->id : 0;
}

static void carry_span(struct carrier *carrier, const struct span_node *node)
{
	const struct span *span = &node->span;
	struct record_open_span record = {
		.head = { RECORD_OPEN_SPAN, 0, span->thread->tid, carrier->time },
		.pid = span->thread->process->pid,
		.image = node->thread->position.image,
		.track = track_id_of(span->track),
		.depth = span->depth,
		.start = span->start,
		.kind = span->kind,
		.is_call = node->is_call,
	};
	byte_vec *bytes = &carrier->bytes;

	memcpy(record.id, &span->id, sizeof(record.id));
	memcpy(record.parent_id, &span->parent_id, sizeof(record.parent_id));
	if (span->kind == SPAN_TASK)
		record.hidden_below = node->hidden_below;
	else
		record.scope = node->scope;
	if (node->is_call) {
		record.sp = node->frame.sp;
		record.return_address = node->frame.return_address;
	}
	bytes->count = 0;
	vec_append(bytes, &record, sizeof(record));
	vec_append(bytes, span->label->domain, strnlen(span->label->domain, NAME_MAX_LENGTH));
	vec_push(bytes, '\0');
	vec_append(bytes, span->label->name, strnlen(span->label->name, NAME_MAX_LENGTH));
	do
		vec_push(bytes, '\0');
	while (bytes->count % 8);
	((struct record *)bytes->items)->words = bytes->count / 8;
	carry(carrier, (struct record *)bytes->items);
}

static void carry_stack(struct carrier *carrier, const struct task_stack *stack)
{
	VEC(const struct span_node *) tasks = {};

	for (const struct span_node *node = stack->top; node; node = node->next)
		vec_push(&tasks, node);
	while (tasks.count)
		carry_span(carrier, tasks.items[--tasks.count]);
	vec_free(&tasks);
}

static void carry_process(struct carrier *carrier, const struct process_node *process)
{
	for (const struct track_node *track = process->tracks; track; track = track->next)
		carry_stack(carrier, &track->stack);
	/* An event or mark that stays open is a marker, which the earlier trace has. */
	for (const struct span_node *node = process->oldest_span; node; node = node->newer)
		if (node->span.kind != SPAN_EVENT && node->span.kind != SPAN_MARK && !node->settled)
			carry_span(carrier, node);
}

static void carry_name(struct carrier *carrier, const struct thread *thread)
{
	struct record_thread_name name = {
		.head = { RECORD_HEAD(RECORD_THREAD_NAME, name), thread->tid, carrier->time },
		.pid = thread->process->pid,
	};

	memcpy(name.name, thread->name, strnlen(thread->name, sizeof(name.name) - 1));
	carry(carrier, &name.head);
}

static void carry_thread(struct carrier *carrier, const struct thread_node *node)
{
	const struct thread *thread = &node->thread;
	const struct record_position position = {
		.head = { RECORD_HEAD(RECORD_POSITION, position), thread->tid, carrier->time },
		.pid = thread->process->pid,
		.image = node->position.image,
		.track = track_id_of(node->stack->track),
		.call_sequence = node->position.call_sequence,
		.sequence = node->position.sequence,
		.hidden = node->stack->hidden,
	};

	carry_stack(carrier, &node->own_stack);
	if (node->last_event_time)
		carry(carrier, &position.head);
}

static int compare_times(const void *left, const void *right)
{
	return COMPARE(((const struct record *)left)->time, ((const struct record *)right)->time);
}

static void carry_states(struct carrier *carrier, const struct model *model)
{
	VEC(struct record_state) states = {};

	vec_for_each(item, threads__all(model)) {
		const struct thread_node *node = *item;
		const struct record_state record = {
			.head = { RECORD_HEAD(RECORD_STATE, record), node->thread.tid,
				  MAX(carrier->time, node->thread.stretch.start) },
			.pid = node->process->process.pid,
			.stack = node->blocking_stack_id,
			.cpu = node->thread.cpu,
			.state = node->thread.state,
			.switch_state = node->thread.stretch.switch_state,
		};

		if (is_alive(node) && node->thread.state != STATE_UNKNOWN)
			vec_push(&states, record);
	}
	vec_sort(&states, compare_times);
	vec_for_each(record, &states)
		carry(carrier, &record->head);
	vec_free(&states);
}

static int describe(struct chunk_builder *definitions, const struct thread *thread, s64 time)
{
	struct record_task record = {
		.head = { RECORD_HEAD(RECORD_EXISTS, record), thread->tid, time },
		.pid = thread->process->pid,
		.parent_pid = thread->process->parent_pid,
		.flags = thread->process->is_target ? TASK_IS_TARGET : 0,
	};

	memcpy(record.comm, thread->comm, strnlen(thread->comm, sizeof(record.comm)));
	return chunk_builder__add(definitions, &record.head);
}

int carry_model(const struct model *model, s64 time, struct chunk_builder *definitions,
		struct chunk_builder *events)
{
	struct carrier carrier = { .events = events, .time = time };

	vec_for_each(node, threads__all(model))
		if (is_alive(*node))
			carrier.err = carrier.err ?: describe(definitions, &(*node)->thread, time);
	carrier.err = carrier.err ?: chunk_builder__flush(definitions);
	vec_for_each(node, threads__all(model))
		if (is_alive(*node) && (*node)->has_own_name)
			carry_name(&carrier, &(*node)->thread);
	vec_for_each(process, threads__processes(model))
		carry_process(&carrier, *process);
	vec_for_each(node, threads__all(model))
		if (is_alive(*node))
			carry_thread(&carrier, *node);
	carry_states(&carrier, model);
	vec_free(&carrier.bytes);
	return carrier.err ?: chunk_builder__flush(events);
}
