// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/internal.h"

/* Some programs give many open spans one id, so a search among those is bounded. */
#define MAX_SEARCH 256
#define MAX_TENTATIVE_TWINS 32
#define STEPS_PER_TRACK 8 /* each is a miss in the cache */
/* What a process may still have when others have used up the common limit, and all such together.
 */
#define RESERVED_SPANS 1024
#define RESERVED_ARGUMENT_BYTES (64U << 10)
#define MAX_SPANS_WITH_RESERVES ((size_t)3 * MAX_OPEN_SPANS)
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

static inline void read_states(const struct thread_node *thread, s64 time,
			       s64 totals[THREAD_STATES])
{
	state_log__read(&thread->states, thread->thread.state, time, totals);
}

static inline bool has_room(const struct spans *spans, const struct process_node *process,
			    size_t limit)
{
	return spans->open_count < limit || (process->open_count < RESERVED_SPANS &&
					     spans->open_count < MAX_SPANS_WITH_RESERVES);
}

static inline struct span_node *open_span(struct timeline *timeline, const struct span_edge *edge)
{
	struct span_node *node = timeline->spans.free;
	struct span *span;

	if (likely(node))
		timeline->spans.free = node->next;
	else
		node = xmalloc(sizeof(*node));
	timeline->spans.open_count++;
	span = &node->span;
	span->label = &edge->label->label;
	span->kind = edge->kind;
	span->depth = 0;
	span->parent = NULL;
	span->thread = &edge->thread->thread;
	span->track = edge->thread->stack->track;
	span->id = edge->id;
	span->parent_id = edge->parent_id;
	span->start = edge->time;
	span->observer_data = 0;
	span->cut = timeline->spans.cut_of_new;
	span->children_ns = 0;
	span->arguments = NULL;
	read_states(edge->thread, edge->time, span->state_ns);
	node->thread = edge->thread;
	node->process = edge->thread->process;
	node->process->open_count++;
	node->argument_count = 0;
	node->is_selected = edge->label->is_selected && edge->thread->process->is_selected;
	node->is_shown = false;
	node->is_call = false;
	node->has_own_time = edge->has_own_time;
	node->is_threadless = span->track;
	return node;
}

static inline void show_span(struct timeline *timeline, struct span_node *node)
{
	if (unlikely(!timeline->is_in_range))
		return;
	if (unlikely(node->span.start < timeline->range_start)) {
		node->span.start = timeline->range_start;
		node->span.cut |= CUT_START;
		node->span.children_ns = 0;
		read_states(node->thread, node->span.start, node->span.state_ns);
	}
	node->is_shown = node->is_selected;
	if (node->is_shown && timeline->observer.span_begin)
		timeline->observer.span_begin(timeline->observer.context, &node->span);
}

/* For a span whose times the program chose. What the thread will do after now is not known. */
static void attribute_own_times(const struct timeline *timeline, struct span_node *node)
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

static inline void close_span(struct timeline *timeline, struct span_node *node, s64 end)
{
	struct span *span = &node->span;
	s64 totals[THREAD_STATES];

	span->end = MAX(end, span->start);
	span->children_ns = MIN(span->children_ns, span->end - span->start);
	if (unlikely(node->has_own_time || node->is_threadless)) {
		attribute_own_times(timeline, node);
	} else {
		read_states(node->thread, span->end, totals);
		for (int state = 0; state < THREAD_STATES; state++)
			span->state_ns[state] = totals[state] - span->state_ns[state];
	}
	if (node->is_shown && timeline->observer.span_end)
		timeline->observer.span_end(timeline->observer.context, span);
	if (unlikely(span->arguments))
		free_arguments(&timeline->spans, node);
	node->next = timeline->spans.free;
	timeline->spans.free = node;
	timeline->spans.open_count--;
	node->process->open_count--;
}

static inline void set_top(struct task_stack *stack, struct span_node *top, u64 hidden)
{
	stack->top = top;
	stack->hidden = hidden;
	if (likely(!stack->track))
		container_of(stack, struct thread_node, own_stack)->thread.task =
			top ? &top->span : NULL;
}

void timeline__begin_task(struct timeline *timeline, const struct span_edge *edge)
{
	struct task_stack *stack = edge->thread->stack;
	u32 depth = stack->top ? stack->top->span.depth + 1 : 0;
	struct span_node *node;

	if (unlikely(depth >= MAX_TASK_DEPTH || !has_room(&timeline->spans, edge->thread->process,
							  (size_t)2 * MAX_OPEN_SPANS))) {
		timeline->summary.anomalies[ANOMALY_TOO_DEEP]++;
		stack->hidden++;
		return;
	}
	node = open_span(timeline, edge);
	node->span.depth = depth;
	node->span.parent = stack->top ? &stack->top->span : NULL;
	node->next = stack->top;
	node->hidden_below = stack->hidden;
	set_top(stack, node, 0);
	show_span(timeline, node);
}

static inline void pop_task(struct timeline *timeline, struct task_stack *stack, s64 time)
{
	struct span_node *node = stack->top, *parent = node->next;

	if (parent && time > node->span.start)
		parent->span.children_ns =
			MIN(parent->span.children_ns + (time - node->span.start), TIME_MAX);
	set_top(stack, parent, node->hidden_below);
	close_span(timeline, node, time);
}

void timeline__begin_call(struct timeline *timeline, const struct span_edge *edge,
			  struct call_frame frame)
{
	struct thread_node *thread = edge->thread;
	struct task_stack *stack = &thread->own_stack, *current = thread->stack;
	const struct span_node *below = stack->top;

	thread->stack = stack;
	timeline__begin_task(timeline, edge);
	thread->stack = current;
	if (stack->top == below) {
		stack->hidden--; /* too deep, and no ITT end will come for it */
		return;
	}
	stack->top->is_call = true;
	stack->top->frame = frame;
	stack->top->outer_call = stack->call;
	stack->call = stack->top;
	stack->call_count++;
}

static void pop_ended_calls(struct timeline *timeline, struct task_stack *stack, s64 time)
{
	while (stack->top && stack->top->is_call && stack->top != stack->call) {
		stack->top->hidden_below += stack->hidden;
		pop_task(timeline, stack, time);
	}
}

/* Where a call and an ITT task overlap, the task keeps its times and the call is cut with it. */
void timeline__end_call(struct timeline *timeline, struct task_stack *stack, s64 time, u32 cut)
{
	struct span_node *node = stack->call;

	node->span.cut |= node == stack->top ? cut : CUT_END;
	stack->call = node->outer_call;
	stack->call_count--;
	pop_ended_calls(timeline, stack, time);
}

void timeline__end_task(struct timeline *timeline, struct thread_node *thread, s64 time,
			bool has_own_time)
{
	struct task_stack *stack = thread->stack;

	while (unlikely(stack->call) && stack->call == stack->top && !stack->hidden &&
	       (stack->top->span.depth >= stack->call_count || stack->top->hidden_below))
		timeline__end_call(timeline, stack, thread->last_event_time, CUT_END);
	if (unlikely(stack->hidden)) {
		stack->hidden--;
	} else if (unlikely(!stack->top || stack->top->is_call)) {
		timeline->summary.anomalies[ANOMALY_STRAY_END]++;
	} else {
		stack->top->has_own_time |= has_own_time;
		pop_task(timeline, stack, time);
		if (unlikely(stack->top && stack->top->is_call))
			pop_ended_calls(timeline, stack, thread->last_event_time);
	}
}

static void cut_stack(struct timeline *timeline, struct task_stack *stack, s64 time)
{
	while (stack->top) {
		stack->top->span.cut |= CUT_END;
		pop_task(timeline, stack, time);
	}
	stack->hidden = 0;
	stack->call = NULL;
	stack->call_count = 0;
}

void timeline__cut_tasks(struct timeline *timeline, struct thread_node *thread, s64 time)
{
	cut_stack(timeline, &thread->own_stack, time);
}

void timeline__cut_track(struct timeline *timeline, struct thread_node *thread, s64 time)
{
	cut_stack(timeline, thread->stack, time);
}

void timeline__cut_tracks(struct timeline *timeline, struct thread_node *thread, s64 time)
{
	for (struct track_node *track = thread->process->tracks; track; track = track->next) {
		timeline->budget.image_steps += STEPS_PER_TRACK;
		if (&track->stack == thread->stack ||
		    (track->stack.top && track->stack.top->thread == thread))
			cut_stack(timeline, &track->stack, time);
	}
}

/* These need not end, so the observer learns of one only when it does. */
static bool is_tentative(enum span_kind kind)
{
	return kind == SPAN_EVENT || kind == SPAN_MARK || kind == SPAN_SYNC_HOLD;
}

/* The kinds whose ids the program chose share their keys, so that metadata finds any of them. */
static u64 key_of(const struct span_edge *edge)
{
	bool is_found_by_name = edge->kind == SPAN_EVENT || edge->kind == SPAN_MARK;
	u64 words[] = { edge->scope == SCOPE_THREAD ? (uintptr_t)edge->thread
						    : (uintptr_t)edge->thread->process,
			is_found_by_name ? (uintptr_t)edge->label : 0,
			edge->kind > SPAN_FRAME ? edge->kind : 0,
			edge->id.d1,
			edge->id.d2,
			edge->id.d3 };

	return hash_bytes(words, sizeof(words));
}

static void finish_span(struct timeline *timeline, struct span_node *node, s64 end)
{
	struct map *open = &timeline->spans.open_by_id;
	struct process_node *process = node->process;

	if (node->newer_twin)
		node->newer_twin->next = node->next;
	else if (node->next)
		map__put(open, node->key, node->next);
	else
		map__remove(open, node->key);
	if (node->next)
		node->next->newer_twin = node->newer_twin;
	*(node->older ? &node->older->newer : &process->oldest_span) = node->newer;
	*(node->newer ? &node->newer->older : &process->newest_span) = node->older;
	close_span(timeline, node, end);
}

/* A mark's text was held back with it. `taker` is NULL if it is shown as a marker. */
static void show_text(struct timeline *timeline, const struct span_node *node,
		      const struct span *taker)
{
	const struct span *span = &node->span;
	const struct argument *text = span->arguments;

	if (span->kind == SPAN_MARK && text)
		timeline__show_point(
			timeline,
			&(struct point){
				.kind = POINT_METADATA,
				.time = span->start,
				.thread = span->thread,
				.track = span->track,
				.label = &timeline__label(timeline, span->label->domain, text->key)
						  ->label,
				.scope = taker ? SCOPE_UNKNOWN : node->scope,
				.value = text->value,
				.span = taker });
}

static void show_as_marker(struct timeline *timeline, const struct span_node *node)
{
	const struct span *span = &node->span;

	timeline__show_point(timeline, &(struct point){ .kind = POINT_MARKER,
							.time = span->start,
							.thread = span->thread,
							.track = span->track,
							.label = span->label,
							.scope = node->scope });
	show_text(timeline, node, NULL);
}

static void cut_span(struct timeline *timeline, struct span_node *node, s64 time)
{
	if (node->span.kind == SPAN_EVENT || node->span.kind == SPAN_MARK)
		show_as_marker(timeline, node);
	node->span.cut |= CUT_END;
	finish_span(timeline, node, time);
}

/* A program that never ends these would otherwise pile them up. */
static void limit_twins(struct timeline *timeline, struct span_node *node)
{
	for (int twins = 1; node->next; twins++) {
		node = node->next;
		if (twins == MAX_TENTATIVE_TWINS) {
			if (node->span.kind == SPAN_SYNC_HOLD)
				timeline->summary.anomalies[ANOMALY_TOO_MANY_OPEN]++;
			cut_span(timeline, node, timeline->now);
			return;
		}
	}
}

/* Ids hold across domains, but a frame belongs to its domain. */
static bool is_ended_by(const struct span_node *node, const struct span_edge *edge)
{
	return node->span.kind == edge->kind &&
	       (edge->kind != SPAN_FRAME || node->span.label->domain == edge->label->label.domain);
}

/* Of several with the edge's id: the latest that this thread began, or else the oldest. */
static struct span_node *find_open(struct timeline *timeline, const struct span_edge *edge)
{
	struct span_node *node = map__get(&timeline->spans.open_by_id, key_of(edge));
	struct span_node *oldest = NULL;

	for (int seen = 0; node && seen < MAX_SEARCH; node = node->next, seen++) {
		if (!is_ended_by(node, edge))
			continue;
		if (node->thread == edge->thread)
			return node;
		oldest = node;
	}
	return oldest;
}

/* A frame's end with no id closes the domain's latest frame, whatever its id. */
static struct span_node *find_latest_frame(const struct span_edge *edge)
{
	struct span_node *node = edge->thread->process->newest_span;

	for (int seen = 0; node && seen < MAX_SEARCH; node = node->older, seen++)
		if (is_ended_by(node, edge))
			return node;
	return NULL;
}

static void end_open_span(struct timeline *timeline, struct span_node *node,
			  const struct span_edge *edge)
{
	node->is_threadless |= node->thread != edge->thread;
	node->has_own_time |= edge->has_own_time;
	if (is_tentative(edge->kind)) {
		show_span(timeline, node);
		show_text(timeline, node, &node->span);
	}
	finish_span(timeline, node, edge->time);
}

struct span_node *timeline__begin_span(struct timeline *timeline, const struct span_edge *edge)
{
	bool is_single = edge->kind == SPAN_FRAME || edge->kind == SPAN_SYNC_WAIT;
	struct span_node *node = is_single ? find_open(timeline, edge) : NULL;
	struct process_node *process = edge->thread->process;

	/* These do not nest: a begin repeats the open one if it has an id, and else ends it. */
	if (node && !entity_id_is_null(&edge->id))
		return NULL;
	if (node)
		end_open_span(timeline, node, edge);
	if (!has_room(&timeline->spans, process, MAX_OPEN_SPANS)) {
		timeline->summary.anomalies[ANOMALY_TOO_MANY_OPEN]++;
		if (!process->oldest_span)
			return NULL;
		cut_span(timeline, process->oldest_span, timeline->now);
	}
	node = open_span(timeline, edge);
	node->key = key_of(edge);
	node->scope = edge->scope;
	node->newer_twin = NULL;
	node->next = map__put(&timeline->spans.open_by_id, node->key, node);
	if (node->next)
		node->next->newer_twin = node;
	node->newer = NULL;
	node->older = process->newest_span;
	*(node->older ? &node->older->newer : &process->oldest_span) = node;
	process->newest_span = node;
	if (is_tentative(edge->kind))
		limit_twins(timeline, node);
	else
		show_span(timeline, node);
	return node;
}

void timeline__end_span(struct timeline *timeline, const struct span_edge *edge)
{
	struct span_node *node = find_open(timeline, edge);

	if (!node && edge->kind == SPAN_FRAME && entity_id_is_null(&edge->id))
		node = find_latest_frame(edge);
	if (node)
		end_open_span(timeline, node, edge);
	else if (edge->kind < SPAN_SYNC_WAIT) /* an object may be acquired with no wait */
		timeline->summary.anomalies[ANOMALY_STRAY_END]++;
}

void timeline__add_whole_span(struct timeline *timeline, const struct span_edge *edge, s64 end,
			      bool is_threadless)
{
	struct span_node *node = open_span(timeline, edge);

	node->is_threadless |= is_threadless;
	node->has_own_time = true;
	if (end >= timeline->range_start)
		show_span(timeline, node);
	close_span(timeline, node, end);
}

void timeline__cut_spans(struct timeline *timeline, struct process_node *process, s64 time)
{
	while (process->oldest_span)
		cut_span(timeline, process->oldest_span, time);
	for (struct track_node *track = process->tracks; track; track = track->next)
		cut_stack(timeline, &track->stack, time);
}

struct span_node *timeline__find_span(struct timeline *timeline, struct thread_node *thread,
				      const struct entity_id *id)
{
	struct span_node *node = thread->stack->top, *latest;
	int seen = 0;

	if (entity_id_is_null(id)) {
		bool is_hidden = thread->stack->hidden;

		/* The program knows nothing of probed calls. */
		for (; node && node->is_call && seen < MAX_SEARCH; node = node->next, seen++)
			is_hidden |= node->hidden_below;
		return is_hidden ? NULL : node;
	}
	latest = map__get(&timeline->spans.open_by_id,
			  key_of(&(struct span_edge){ .thread = thread, .id = *id }));
	for (struct span_node *twin = latest; twin && seen < MAX_SEARCH; twin = twin->next, seen++)
		if (twin->thread == thread)
			return twin;
	for (seen = 0; node && seen < MAX_SEARCH; node = node->next, seen++)
		if (entity_id_equal(&node->span.id, id))
			return node;
	return latest;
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
