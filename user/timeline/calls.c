// SPDX-License-Identifier: BSD-3-Clause
/*
 * A call is known by its stack pointer and its return address, which are the same at its first
 * instruction and at its return. Order alone would mispair after a longjmp, an exception or a
 * switch of stacks.
 */
#include "timeline/internal.h"

struct function {
	const struct label_node *label; /* not kept in a live timeline, which may free it */
	char texts[];
};

void timeline__define_function(struct timeline *timeline, const struct record *head)
{
	const struct record_function *record = record__as(head, struct record_function);
	struct function *function;
	size_t size;

	if (!record) {
		timeline->summary.anomalies[ANOMALY_MALFORMED]++;
		return;
	}
	size = record__size(head) - sizeof(*record);
	function = xcalloc(1, sizeof(*function) + size + 2);
	memcpy(function->texts, record->texts, size);
	free(map__put(&timeline->functions, record->id, function));
}

static const struct label_node *label_of(struct timeline *timeline, u64 id)
{
	struct function *function = map__get(&timeline->functions, id);
	const char *module = function ? function->texts : "";
	const char *name = function ? module + strlen(module) + 1 : "(unknown)";
	const struct label_node *label;

	if (function && function->label)
		return function->label;
	label = timeline__label(timeline, names__text(&timeline->names, module, NAME_MAX_LENGTH),
				names__text(&timeline->names, name, NAME_MAX_LENGTH));
	if (!function)
		timeline->summary.anomalies[ANOMALY_UNNAMED]++;
	else if (!timeline->is_live)
		function->label = label;
	return label;
}

static bool is_same_frame(const struct span_node *call, const struct record_call *record)
{
	return call && call->frame.sp == record->sp &&
	       call->frame.return_address == record->return_address;
}

static void enter(struct timeline *timeline, struct thread_node *thread,
		  const struct record_call *record, s64 time)
{
	struct span_edge edge = { .thread = thread,
				  .label = label_of(timeline, record->site >> CALL_FLAG_BITS),
				  .kind = SPAN_TASK,
				  .time = time };
	struct task_stack *stack = &thread->own_stack;

	if (!thread->is_jumping || !is_same_frame(stack->call, record)) {
		while (stack->call && stack->call->frame.sp <= record->sp)
			timeline__end_call(timeline, stack, time, CUT_END);
	} else if (stack->call->span.label == &edge.label->label) {
		return; /* a loop that starts at the first instruction */
	}
	timeline__begin_call(timeline, &edge,
			     (struct call_frame){ record->sp, record->return_address });
}

/* Ends a call together with those that reached it by tail calls. */
static void leave(struct timeline *timeline, struct task_stack *stack,
		  const struct record_call *record, s64 time)
{
	/* With no id, the instruction may well run outside any probed call. */
	if (!is_same_frame(stack->call, record) && record->site >> CALL_FLAG_BITS)
		timeline->summary.anomalies[ANOMALY_STRAY_END]++;
	while (stack->call && stack->call->frame.sp == record->sp)
		timeline__end_call(timeline, stack, time,
				   is_same_frame(stack->call, record) ? 0 : CUT_END);
}

void timeline__play_call(struct timeline *timeline, const struct record *head)
{
	const struct record_call *record = record__as(head, struct record_call);
	struct thread_node *thread;
	struct task_stack *stack;
	s64 time;

	if (!record || !head->tid) {
		timeline->summary.anomalies[ANOMALY_MALFORMED]++;
		return;
	}
	thread = timeline__find_thread(timeline, record->pid, head->tid, NO_CPU);
	stack = &thread->own_stack;
	while (stack->call && record->sequence != thread->next_call_sequence)
		timeline__end_call(timeline, stack, thread->last_event_time, CUT_END);
	thread->next_call_sequence = record->sequence + 1;
	time = MAX(time_from_wire(head->time), thread->last_event_time);
	thread->last_event_time = time;
	while (stack->call && stack->call->frame.sp < record->sp)
		timeline__end_call(timeline, stack, time, CUT_END);
	if (record->site & CALL_ENTERS)
		enter(timeline, thread, record, time);
	if (record->site & CALL_RETURNS)
		leave(timeline, stack, record, time);
	thread->is_jumping = record->site & CALL_JUMPS;
	if (timeline->is_in_range && thread->process->is_selected) {
		timeline->summary.itt_events++;
		thread->process->process.itt_events++;
	}
}
