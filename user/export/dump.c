// SPDX-License-Identifier: BSD-3-Clause
/* One event a line. The text has the fields of the JSON, less those that say nothing. */
#include "export/dump_line.h"
#include "export/export.h"
#include "export/words.h"

#define MAX_INDENT 16

static void put_cpu(struct dump *dump, u32 cpu)
{
	if (cpu == NO_CPU)
		put_name(dump, "cpu", NULL);
	else
		put_integer(dump, "cpu", cpu);
}

static void put_label(struct dump *dump, const char *name_key, const struct label *label)
{
	if (dump->as_json) {
		put_name(dump, "domain", label->domain);
		put_name(dump, name_key, label->name);
		return;
	}
	output__char(dump->out, ' ');
	output__name(dump->out, label->domain);
	output__char(dump->out, ':');
	output__name(dump->out, label->name);
}

static void put_id(struct dump *dump, const char *key, const struct entity_id *id)
{
	if (entity_id_is_null(id))
		return;
	json__open(field(dump, key), NULL, '[');
	json__unsigned(&dump->json, NULL, id->d1);
	json__unsigned(&dump->json, NULL, id->d2);
	json__unsigned(&dump->json, NULL, id->d3);
	json__close(&dump->json, ']');
}

static void put_value(struct dump *dump, const struct value *value)
{
	json__value(field(dump, "value"), NULL, value);
	if (value->truncated)
		put_flag(dump, "truncated", true);
}

static void put_track(struct dump *dump, const struct track *track)
{
	if (!track)
		return;
	put_name(dump, "track", track->name);
	put_name(dump, "track_group", track->group);
}

static void put_address(struct dump *dump, u64 address)
{
	if (dump->as_json)
		json__unsigned(&dump->json, "address", address);
	else
		output__printf(dump->out, " address=0x%" PRIx64, (uint64_t)address);
}

static void put_span(struct dump *dump, const struct span *span)
{
	if (!dump->as_json)
		output__spaces(dump->out, 2 * (size_t)MIN(span->depth, MAX_INDENT));
	put_label(dump, "name", span->label);
	if (dump->as_json || span->kind != SPAN_TASK)
		put_word(dump, "kind", span_kind_word(span->kind));
	if (dump->as_json || span->depth > MAX_INDENT)
		put_integer(dump, "depth", span->depth);
	if (span->kind == SPAN_SYNC_WAIT || span->kind == SPAN_SYNC_HOLD)
		put_address(dump, span->id.d1);
	else
		put_id(dump, "id", &span->id);
	put_id(dump, "parent_id", &span->parent_id);
	put_track(dump, span->track);
}

static void dump_begin(void *context, struct span *span)
{
	begin_line(context, span->start, "begin", span->thread);
	put_span(context, span);
	end_line(context);
}

static void dump_end(void *context, struct span *span)
{
	struct dump *dump = context;

	begin_line(dump, span->end, "end", span->thread);
	put_span(dump, span);
	put_integer(dump, "duration_ns", span->end - span->start);
	for (int state = 0; state < THREAD_STATES; state++)
		if (dump->as_json || span->state_ns[state])
			put_integer(dump, state_time_key(state), span->state_ns[state]);
	put_flag(dump, "cut", span->cut);
	end_line(dump);
}

/* Something was done to the object, block or code at an address. */
static void put_action(struct dump *dump, const struct point *point)
{
	put_label(dump, "name", point->label);
	put_word(dump, "action", point_detail_word(point));
	put_address(dump, point->address);
	if (point->kind != POINT_SYNC)
		json__unsigned(field(dump, "size"), NULL, point->size);
}

static void dump_point(void *context, const struct point *point)
{
	struct dump *dump = context;

	begin_line(dump, point->time,
		   point->kind == POINT_CONTROL ? control_word(point->detail)
						: point_kind_word(point->kind),
		   point->thread);
	switch (point->kind) {
	case POINT_MARKER:
		put_label(dump, "name", point->label);
		put_word(dump, "scope", scope_word(point->scope));
		break;
	case POINT_GROUP:
		put_label(dump, "name", point->label);
		break;
	case POINT_METADATA:
		put_label(dump, "key", point->label);
		put_value(dump, &point->value);
		put_name(dump, "task", point->span ? point->span->label->name : NULL);
		if (point->scope != SCOPE_UNKNOWN)
			put_word(dump, "scope", scope_word(point->scope));
		break;
	case POINT_COUNTER:
		put_label(dump, "name", point->label);
		put_value(dump, &point->value);
		if (point->unit)
			put_name(dump, "unit", point->unit);
		break;
	case POINT_RELATION:
		put_name(dump, "domain", point->label->domain);
		put_word(dump, "relation", relation_word(point->detail));
		put_name(dump, "head", point->id_label ? point->id_label->name : NULL);
		put_name(dump, "tail", point->other_label ? point->other_label->name : NULL);
		break;
	case POINT_ID:
		put_name(dump, "domain", point->label->domain);
		put_word(dump, "action", point_detail_word(point));
		break;
	case POINT_HISTOGRAM:
		put_label(dump, "name", point->label);
		json__numbers(field(dump, "x"), NULL, &point->x);
		json__numbers(field(dump, "y"), NULL, &point->value);
		if (point->value.truncated)
			put_flag(dump, "truncated", true);
		break;
	case POINT_BARRIER:
		put_address(dump, point->address);
		break;
	case POINT_SYNC:
	case POINT_HEAP:
	case POINT_CODE:
		put_action(dump, point);
		break;
	case POINT_CONTROL:
	case POINT_KINDS:
		break;
	}
	put_id(dump, "id", &point->id);
	put_id(dump, point->kind == POINT_RELATION ? "tail_id" : "parent_id", &point->other_id);
	put_track(dump, point->track);
	end_line(dump);
}

static void put_switch(struct dump *dump, const struct sched_event *event)
{
	put_cpu(dump, event->cpu);
	put_word(dump, "state", switch_state_word(event->state));
	put_flag(dump, "io_wait", event->state & SWITCH_IO_WAIT);
	if (event->state & SWITCH_THROTTLED)
		put_flag(dump, "throttled", true);
	put_integer(dump, "next_pid", event->other->process->pid);
	put_integer(dump, "next_tid", event->other->tid);
	put_name(dump, "next_thread", event->other->name);
}

static void put_wake(struct dump *dump, const struct sched_event *event)
{
	const struct thread *waker = event->waker;

	put_cpu(dump, event->cpu);
	put_word(dump, "context", wake_context_word(event->context));
	if (!waker) {
		put_name(dump, "by", NULL);
	} else if (dump->as_json) {
		json__open(&dump->json, "by", '{');
		json__thread(&dump->json, waker);
		json__close(&dump->json, '}');
	} else {
		put_integer(dump, "by_pid", waker->process->pid);
		put_integer(dump, "by_tid", waker->tid);
		put_name(dump, "by_thread", waker->name);
	}
}

static void dump_sched(void *context, const struct sched_event *event)
{
	static const char *const types[SCHED_KINDS] = {
		[SCHED_SWITCH] = "switch", [SCHED_WAKE] = "wake", [SCHED_FORK] = "fork",
		[SCHED_EXEC] = "exec",	   [SCHED_EXIT] = "exit", [SCHED_RENAME] = "rename",
	};
	struct dump *dump = context;

	if (!types[event->kind])
		return;
	begin_line(dump, event->time, types[event->kind], event->thread);
	if (event->kind == SCHED_SWITCH) {
		put_switch(dump, event);
	} else if (event->kind == SCHED_WAKE) {
		put_wake(dump, event);
	} else if (event->kind == SCHED_FORK) {
		put_integer(dump, "parent_pid", event->other->process->pid);
		put_integer(dump, "parent_tid", event->other->tid);
	}
	end_line(dump);
}

/* Innermost first. Text has only the functions. */
static void put_stack(struct dump *dump, const struct thread *thread, const struct stack *stack)
{
	struct json *json;

	put_name(dump, "task", thread->task ? thread->task->label->name : NULL);
	json = field(dump, "stack");
	json__open(json, NULL, '[');
	for (u32 i = 0; i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];

		if (!dump->as_json) {
			json__string(json, NULL, frame->function);
			continue;
		}
		json__open(json, NULL, '{');
		json__string(json, "function", frame->function);
		json__string(json, "module", frame->module);
		json__bool(json, "kernel", frame->is_kernel);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void dump_sample(void *context, const struct sample *sample)
{
	begin_line(context, sample->time, "sample", sample->thread);
	put_cpu(context, sample->cpu);
	put_stack(context, sample->thread, sample->stack);
	end_line(context);
}

/* The names of fields are identifiers, so they need no escaping. */
static void dump_tracepoint(void *context, const struct tracepoint_event *event)
{
	struct dump *dump = context;

	begin_line(dump, event->time, "kernel", event->thread);
	if (dump->as_json) {
		put_name(dump, "system", event->label->domain);
		put_name(dump, "name", event->label->name);
	} else {
		put_label(dump, "name", event->label);
	}
	put_cpu(dump, event->cpu);
	put_flag(dump, "interrupt", event->is_in_interrupt);
	put_name(dump, "task", event->thread->task ? event->thread->task->label->name : NULL);
	if (dump->as_json)
		json__open(&dump->json, "fields", '{');
	for (u32 i = 0; i < event->field_count; i++)
		json__value(field(dump, event->fields[i].name), NULL, &event->fields[i].value);
	if (dump->as_json)
		json__close(&dump->json, '}');
	end_line(dump);
}

static void dump_state(void *context, const struct stretch *state)
{
	if (!state->stack)
		return;
	begin_line(context, state->end, "blocked", state->thread);
	put_integer(context, "duration_ns", state->end - state->start);
	put_stack(context, state->thread, state->stack);
	end_line(context);
}

static void dump_loss(void *context, const struct loss *loss)
{
	struct dump *dump = context;

	begin_line(dump, loss->start, "loss", loss->thread);
	put_word(dump, "what", loss_word(loss->what));
	json__unsigned(field(dump, "count"), NULL, loss->count);
	put_cpu(dump, loss->cpu);
	put_integer(dump, "end_ns", since_start(dump, loss->end));
	end_line(dump);
}

static int dump_trace(struct timeline *timeline, struct trace_reader *reader, struct output *out,
		      bool as_json)
{
	struct dump dump = {
		.summary = timeline__summary(timeline),
		.out = out,
		.json = { .out = out },
		.as_json = as_json,
	};
	const struct observer observer = {
		.context = &dump,
		.span_begin = dump_begin,
		.span_end = dump_end,
		.point = dump_point,
		.sched = dump_sched,
		.stretch = dump_state,
		.sample = dump_sample,
		.tracepoint = dump_tracepoint,
		.loss = dump_loss,
	};

	return timeline__play(timeline, reader, &observer);
}

int export_dump_text(struct timeline *timeline, struct trace_reader *reader, struct output *out)
{
	return dump_trace(timeline, reader, out, false);
}

int export_dump_json(struct timeline *timeline, struct trace_reader *reader, struct output *out)
{
	return dump_trace(timeline, reader, out, true);
}
