// SPDX-License-Identifier: BSD-3-Clause
/*
 * Turns the hits of probes on functions into tasks.
 *
 * A call is known by its stack pointer and its return address, which are the same at its first
 * instruction and at its return. Order alone would mispair after a longjmp, an exception or a
 * switch of stacks.
 */
#include "timeline/model/lives.h"
#include "timeline/model/names.h"
#include "timeline/model/states.h"
#include "timeline/model/tasks.h"
#include "timeline/sources/source.h"
#include "util/map.h"

struct calls {
	struct source source;
	struct map functions; /* by id */
};

struct function {
	const struct label *label; /* not kept in a live timeline, which may free it */
	char texts[];
};

static void define(struct calls *calls, const struct record_function *record)
{
	size_t size = record__size(&record->head) - sizeof(*record);
	struct function *function;

	function = xcalloc(1, sizeof(*function) + size + 2);
	memcpy(function->texts, record->texts, size);
	free(map__put(&calls->functions, record->id, function));
}

static const struct label *label_of(struct calls *calls, u64 id)
{
	struct model *model = calls->source.model;
	struct function *function = map__get(&calls->functions, id);
	const char *module = function ? function->texts : "";
	const char *name = function ? module + strlen(module) + 1 : UNKNOWN_NAME;
	const struct label *label;

	if (function && function->label)
		return function->label;
	label = names__label(model, names__text(model, module, NAME_MAX_LENGTH),
			     names__text(model, name, NAME_MAX_LENGTH));
	if (!function)
		model__note(model, ANOMALY_UNNAMED);
	else if (!model->is_live)
		function->label = label;
	return label;
}

static bool is_same_frame(const struct span_node *call, const struct record_call *record)
{
	return call && call->frame.sp == record->sp &&
	       call->frame.return_address == record->return_address;
}

static void enter(struct calls *calls, struct thread_node *thread, const struct record_call *record,
		  s64 time)
{
	struct span_edge edge = { .thread = thread,
				  .label = label_of(calls, record->site >> CALL_FLAG_BITS),
				  .kind = SPAN_TASK,
				  .time = time };
	struct task_stack *stack = &thread->own_stack;
	struct model *model = calls->source.model;

	if (!thread->position.is_jumping || !is_same_frame(stack->call, record)) {
		while (stack->call && stack->call->frame.sp <= record->sp)
			tasks__end_call(model, stack, time, CUT_END);
	} else if (stack->call->span.label == edge.label) {
		return; /* a loop that starts at the first instruction */
	}
	tasks__begin_call(model, &edge, (struct call_frame){ record->sp, record->return_address });
}

/* Ends a call together with those that reached it by tail calls. */
static void leave(struct model *model, struct task_stack *stack, const struct record_call *record,
		  s64 time)
{
	/* With no id, the instruction may well run outside any probed call. */
	if (!is_same_frame(stack->call, record) && record->site >> CALL_FLAG_BITS)
		model__note(model, ANOMALY_STRAY_END);
	while (stack->call && stack->call->frame.sp == record->sp)
		tasks__end_call(model, stack, time,
				is_same_frame(stack->call, record) ? 0 : CUT_END);
}

static void on_call(struct calls *calls, const struct record_call *record)
{
	const struct record *head = &record->head;
	struct model *model = calls->source.model;
	struct thread_node *thread;
	struct task_stack *stack;
	s64 time;

	if (!head->tid) {
		model__note(model, ANOMALY_MALFORMED);
		return;
	}
	thread = lives__find_thread(model, record->pid, head->tid, NO_CPU);
	stack = &thread->own_stack;
	while (stack->call && record->sequence != thread->position.call_sequence)
		tasks__end_call(model, stack, thread->last_event_time, CUT_END);
	thread->position.call_sequence = record->sequence + 1;
	time = MAX(time_from_wire(head->time), thread->last_event_time);
	states__note_event(model, thread, time);
	if (model->is_in_range && thread->process->is_selected) {
		model->summary.itt_events++;
		thread->process->process.itt_events++;
	}
	if (record->site & CALL_IS_PROBE)
		return; /* probes.c goes on from here */
	while (stack->call && stack->call->frame.sp < record->sp)
		tasks__end_call(model, stack, time, CUT_END);
	if (record->site & CALL_ENTERS)
		enter(calls, thread, record, time);
	if (record->site & CALL_RETURNS)
		leave(model, stack, record, time);
	thread->position.is_jumping = record->site & CALL_JUMPS;
}

static void play(struct source *source, const struct record *record, u32 cpu)
{
	struct calls *calls = container_of(source, struct calls, source);

	if (record->kind == RECORD_FUNCTION)
		define(calls, (const void *)record);
	else
		on_call(calls, (const void *)record);
}

static void deinit(struct source *source)
{
	map__free_values(&container_of(source, struct calls, source)->functions);
}

const struct source_type call_source = {
	.size = sizeof(struct calls),
	.kinds = KIND(FUNCTION) | KIND(CALL),
	.deinit = deinit,
	.play = play,
};
