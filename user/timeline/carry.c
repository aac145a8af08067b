// SPDX-License-Identifier: BSD-3-Clause
/* Carries what a timeline knows of its threads into a trace that begins where it stands. */
#include "store/builder.h"
#include "timeline/internal.h"

/* A span that began before the trace says how much earlier, in this argument. */
#define EARLIER_KEY "began_earlier_ns"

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
		.image = node->thread->image,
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
		if (node->span.kind != SPAN_EVENT && node->span.kind != SPAN_MARK)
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
		.image = node->image,
		.track = track_id_of(node->stack->track),
		.call_sequence = node->next_call_sequence,
		.sequence = node->next_sequence,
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

static void carry_states(struct carrier *carrier, const struct threads *threads)
{
	VEC(struct record_state) states = {};

	vec_for_each(item, &threads->threads) {
		const struct thread_node *node = *item;
		const struct record_state record = {
			.head = { RECORD_HEAD(RECORD_STATE, record), node->thread.tid,
				  MAX(carrier->time, node->states.since) },
			.pid = node->process->process.pid,
			.stack = node->blocking_stack_id,
			.cpu = node->thread.cpu,
			.state = node->thread.state,
			.switch_state = node->states.switch_state,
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

int timeline__carry(struct timeline *timeline, s64 time, struct chunk_builder *definitions,
		    struct chunk_builder *events)
{
	struct carrier carrier = { .events = events, .time = time };

	vec_for_each(node, &timeline->threads.threads)
		if (is_alive(*node))
			carrier.err = carrier.err ?: describe(definitions, &(*node)->thread, time);
	carrier.err = carrier.err ?: chunk_builder__flush(definitions);
	vec_for_each(node, &timeline->threads.threads)
		if (is_alive(*node) && (*node)->has_own_name)
			carry_name(&carrier, &(*node)->thread);
	vec_for_each(process, &timeline->threads.processes)
		carry_process(&carrier, *process);
	vec_for_each(node, &timeline->threads.threads)
		if (is_alive(*node))
			carry_thread(&carrier, *node);
	carry_states(&carrier, &timeline->threads);
	vec_free(&carrier.bytes);
	return carrier.err ?: chunk_builder__flush(events);
}

bool timeline__has_process(const struct timeline *timeline, u32 pid)
{
	return map__get(&timeline->threads.processes_by_id, pid);
}

bool timeline__has_image(const struct timeline *timeline, u32 pid, u32 image)
{
	return map__get(&timeline->names.images, (u64)pid << 32 | image);
}

bool timeline__lacks_names(const struct timeline *timeline, u32 pid, u32 number)
{
	const struct image *image = map__get(&timeline->names.images, (u64)pid << 32 | number);

	return image && image->lacks_names;
}

static struct thread_node *thread_on_track(struct timeline *timeline, const struct record *head,
					   u32 pid, u32 image, u32 track)
{
	struct thread_node *thread = timeline__find_thread(timeline, pid, head->tid, NO_CPU);
	const struct track_node *newest = thread->process->tracks;

	timeline__set_track(timeline, thread, names__image(&timeline->names, pid, image), track);
	timeline->budget.carried_tracks += thread->process->tracks != newest;
	return thread;
}

void timeline__play_position(struct timeline *timeline, const struct record_position *record)
{
	struct thread_node *thread =
		thread_on_track(timeline, &record->head, record->pid, record->image, record->track);

	/* In a merged trace, what was open before a gap may have ended in it. */
	if (!thread->has_carried_tasks)
		timeline__cut_tasks(timeline, thread, thread->last_event_time);
	thread->has_carried_tasks = false;
	thread->next_sequence = MAX(thread->next_sequence, record->sequence);
	thread->next_call_sequence = record->call_sequence;
	thread->stack->hidden = record->hidden;
	thread->last_event_time = MAX(thread->last_event_time, time_from_wire(record->head.time));
}

static struct span_node *reopen_task(struct timeline *timeline, const struct span_edge *edge,
				     const struct record_open_span *record)
{
	struct thread_node *thread = edge->thread;
	const struct span_node *below;

	if (!record->depth && !record->track)
		timeline__cut_tasks(timeline, thread, thread->last_event_time);
	else if (!record->depth)
		timeline__cut_track(timeline, thread, thread->last_event_time);
	thread->has_carried_tasks |= !record->track;
	thread->stack->hidden = record->hidden_below;
	below = thread->stack->top;
	if (record->is_call && !record->track)
		timeline__begin_call(timeline, edge,
				     (struct call_frame){ record->sp, record->return_address });
	else
		timeline__begin_task(timeline, edge);
	return thread->stack->top == below ? NULL : thread->stack->top;
}

void timeline__play_open_span(struct timeline *timeline, const struct record_open_span *record)
{
	size_t size = record__size(&record->head) - sizeof(*record);
	size_t name = MIN(strnlen(record->texts, size) + 1, size);
	struct span_edge edge = { .kind = record->kind,
				  .scope = record->scope,
				  .time = timeline->now };
	s64 earlier = MAX(timeline->now - time_from_wire(record->start), 0);
	struct names *names = &timeline->names;
	struct span_node *node;

	if (record->kind >= SPAN_KINDS || record->scope > SCOPE_TASK) {
		timeline->summary.anomalies[ANOMALY_MALFORMED]++;
		return;
	}
	edge.thread =
		thread_on_track(timeline, &record->head, record->pid, record->image, record->track);
	edge.label = timeline__label(
		timeline, names__text(names, record->texts, MIN(size, NAME_MAX_LENGTH)),
		names__text(names, record->texts + name, MIN(size - name, NAME_MAX_LENGTH)));
	memcpy(&edge.id, record->id, sizeof(edge.id));
	memcpy(&edge.parent_id, record->parent_id, sizeof(edge.parent_id));
	timeline->spans.cut_of_new = CUT_START;
	node = edge.kind == SPAN_TASK ? reopen_task(timeline, &edge, record)
				      : timeline__begin_span(timeline, &edge);
	timeline->spans.cut_of_new = 0;
	if (node)
		timeline__add_argument(timeline, node, names__format(names, EARLIER_KEY),
				       &(struct value){ VALUE_S64, 1, &earlier, false });
}
