// SPDX-License-Identifier: BSD-3-Clause
/*
 * Turns the hits of USDT probes into tasks and markers, and gives probed calls their arguments.
 *
 * It stands on calls.c, which sees each record first and deals with time and loss. A probe's task
 * is kept as a call, so it nests with calls and ITT tasks, and dumps carry it. Its frame is made
 * up: an odd stack pointer just below that of the call around it, and a hash of its name.
 */
#include <ctype.h>

#include "timeline/model/lives.h"
#include "timeline/model/points.h"
#include "timeline/model/tasks.h"
#include "timeline/sources/source.h"
#include "util/map.h"

#define MAX_SEARCH 256
#define IS_GAP 1 /* in the hash of a name */

struct step {
	enum probe_step kind;
	const char *domain, *name;
	u64 hash;
	struct {
		const char *key;
		u8 index;
	} arguments[PROBE_MAX_VALUES];
	u32 argument_count;
};

struct probe {
	u8 types[PROBE_MAX_VALUES];
	VEC(struct step) steps;
	char texts[];
};

struct prober {
	const struct step *gaps; /* that is open, or NULL */
	u32 next_sequence;
};

struct probes {
	struct source source;
	struct map by_id;
	THREAD_TABLE(struct prober) threads;
};

struct hit {
	struct model *model;
	struct thread_node *thread;
	struct prober *state;
	struct value values[PROBE_MAX_VALUES]; /* with no data if absent */
	/* The hit has ended the thread's outermost task, of which these are copies. */
	bool leaves_gap;
	VEC(struct argument) inherited;
};

static void define(struct probes *probes, const struct record_probe *record)
{
	size_t size = record__size(&record->head) - sizeof(*record);
	struct step *step = NULL;
	struct probe *probe;
	const char *domain;

	if (map__get(&probes->by_id, record->id))
		return;
	probe = xcalloc(1, sizeof(*probe) + size + 2);
	memcpy(probe->types, record->types, sizeof(probe->types));
	domain = memcpy(probe->texts, record->texts, size);
	for (const char *text = domain + strlen(domain) + 1; *text; text += strlen(text) + 1) {
		u8 index = *text - '0';

		if (!isdigit((u8)*text)) {
			u64 hash = lasting_hash(domain, strnlen(domain, NAME_MAX_LENGTH)) * 3 +
				   lasting_hash(text + 1, strlen(text + 1));

			if (probe->steps.count == PROBE_MAX_STEPS)
				break;
			vec_push(&probe->steps,
				 (struct step){ (u8)*text, domain, text + 1, hash << 1 });
			step = &probe->steps.items[probe->steps.count - 1];
			if (step->kind == STEP_OPEN_GAPS || step->kind == STEP_CLOSE_GAPS)
				step->hash |= IS_GAP;
		} else if (step && index < PROBE_MAX_VALUES &&
			   step->argument_count < PROBE_MAX_VALUES) {
			step->arguments[step->argument_count].key = text + 1;
			step->arguments[step->argument_count++].index = index;
		}
	}
	probes->source.model->budget.definition_bytes += probe->steps.capacity * sizeof(*step);
	map__put(&probes->by_id, record->id, probe);
}

/* Returns false if the record is too short for its values. */
static bool read_values(struct hit *hit, const struct probe *probe,
			const struct record_call *record)
{
	size_t left = record__size(&record->head) - sizeof(*record);
	const struct call_values *values = (const void *)(record + 1);
	const char *text;

	if (left < sizeof(*values))
		return !left;
	left -= sizeof(*values);
	text = (const char *)(values + 1);
	for (int i = 0; i < PROBE_MAX_VALUES; i++) {
		const u64 *word = &values->values[i];

		if (!(values->present >> i & 1))
			continue;
		if (probe->types[i] != VALUE_TEXT) {
			hit->values[i] = (struct value){ probe->types[i] == VALUE_S64 ? VALUE_S64
										      : VALUE_U64,
							 1, word };
			continue;
		}
		if (*word > MIN(left, (size_t)PROBE_MAX_TEXT))
			return false;
		hit->values[i] = (struct value){ VALUE_TEXT, strnlen(text, *word), text,
						 values->cut >> i & 1 };
		text += *word;
		left -= *word;
	}
	return true;
}

static const char *intern(const struct hit *hit, const char *text)
{
	return names__text(hit->model, text, NAME_MAX_LENGTH);
}

static const struct label *label_of(const struct hit *hit, const struct step *step)
{
	return names__label(hit->model, intern(hit, step->domain), intern(hit, step->name));
}

static struct point point_of(const struct hit *hit, enum point_kind kind, const struct label *label)
{
	return (struct point){ .kind = kind,
			       .time = hit->thread->last_event_time,
			       .thread = &hit->thread->thread,
			       .label = label,
			       .scope = SCOPE_THREAD };
}

/* To a task, or else to a marker. */
static void add_argument(const struct hit *hit, const struct argument *argument,
			 struct span_node *task, const struct point *marker)
{
	const char *domain = task ? task->span.label->domain : marker->label->domain;
	struct point point =
		point_of(hit, POINT_METADATA, names__label(hit->model, domain, argument->key));

	point.value = argument->value;
	if (task) {
		spans__add_argument(hit->model, task, argument->key, &argument->value);
		point.span = &task->span;
		point.scope = SCOPE_TASK;
	} else {
		point.serial = marker->serial;
		point.scope = SCOPE_UNKNOWN;
	}
	points__show(hit->model, &point);
}

static void add_arguments(const struct hit *hit, const struct step *step, struct span_node *task,
			  const struct point *marker)
{
	for (u32 i = 0; i < step->argument_count; i++) {
		struct argument argument = { .key = intern(hit, step->arguments[i].key),
					     .value = hit->values[step->arguments[i].index] };

		if (argument.value.truncated)
			model__note(hit->model, ANOMALY_TRUNCATED_VALUE);
		if (argument.value.data)
			add_argument(hit, &argument, task, marker);
	}
}

static void mark(const struct hit *hit, const struct step *step)
{
	struct point marker = point_of(hit, POINT_MARKER, label_of(hit, step));

	marker.serial = ++hit->model->last_serial;
	points__show(hit->model, &marker);
	add_arguments(hit, step, NULL, &marker);
}

/* The innermost probe's task, from `call` outwards, whose hash has these bits under `mask`. */
static struct span_node *find_task(struct span_node *call, u64 mask, u64 bits)
{
	for (int seen = 0; call && seen < MAX_SEARCH; call = call->outer_call, seen++)
		if (call->frame.sp & 1 && (call->frame.return_address & mask) == bits)
			return call;
	return NULL;
}

static struct span_node *find_open(const struct hit *hit, u64 mask, u64 bits)
{
	return find_task(hit->thread->own_stack.call, mask, bits);
}

static void end_task(const struct hit *hit, const struct span_node *task)
{
	struct task_stack *stack = &hit->thread->own_stack;

	while (stack->call != task)
		tasks__end_call(hit->model, stack, hit->thread->last_event_time, CUT_END);
	tasks__end_call(hit->model, stack, hit->thread->last_event_time, 0);
}

static void end_gap(const struct hit *hit)
{
	const struct span_node *gap = find_open(hit, IS_GAP, IS_GAP);

	if (gap)
		end_task(hit, gap);
}

/* Returns NULL if it is nested too deeply. */
static struct span_node *begin_task(struct hit *hit, const struct step *step)
{
	struct span_edge edge = { .thread = hit->thread,
				  .label = label_of(hit, step),
				  .kind = SPAN_TASK,
				  .time = hit->thread->last_event_time };
	struct task_stack *stack = &hit->thread->own_stack;
	const struct span_node *outer;

	end_gap(hit);
	hit->leaves_gap = false;
	outer = stack->call;
	tasks__begin_call(
		hit->model, &edge,
		(struct call_frame){ ((outer ? outer->frame.sp : 0) - 1) | 1, step->hash });
	return stack->call == outer ? NULL : stack->call;
}

static void begin(struct hit *hit, const struct step *step)
{
	struct span_node *task = begin_task(hit, step);

	if (task)
		add_arguments(hit, step, task, NULL);
}

static void end(struct hit *hit, const struct span_node *task)
{
	if (hit->state->gaps && !find_task(task->outer_call, 0, 0)) {
		hit->leaves_gap = true;
		for (const struct argument *each = task->span.arguments; each; each = each->next) {
			struct argument copy = *each;
			size_t size = (size_t)each->value.count * value_type_size(each->value.type);

			copy.value.data = memcpy(xmalloc(size + 1), each->value.data, size);
			vec_push(&hit->inherited, copy);
		}
	}
	end_task(hit, task);
}

static void fill_gap(struct hit *hit)
{
	struct span_node *gap =
		hit->leaves_gap && hit->state->gaps ? begin_task(hit, hit->state->gaps) : NULL;

	vec_for_each(argument, &hit->inherited) {
		/* That one is the model's, and tells of the other task's start. */
		if (gap && strcmp(argument->key, "began_earlier_ns") != 0)
			add_argument(hit, argument, gap, NULL);
		free((void *)argument->value.data);
	}
	vec_free(&hit->inherited);
}

static bool starts_with_text(const struct span_node *task, const struct value *text)
{
	const struct argument *first = task->span.arguments;

	return first && first->value.type == VALUE_TEXT && first->value.count == text->count &&
	       !memcmp(first->value.data, text->data, text->count);
}

/* A text is a status: the task lasts while it stays the same, and there is none while it is null.
 */
static void renew(struct hit *hit, const struct probe *probe, const struct step *step)
{
	const struct span_node *task = find_open(hit, UINT64_MAX, step->hash);
	u8 first = step->arguments[0].index;
	bool is_status = step->argument_count && probe->types[first] == VALUE_TEXT;
	const struct value *status = &hit->values[first];

	if (task && is_status && status->data && starts_with_text(task, status))
		return;
	if (task)
		end(hit, task);
	if (!is_status || status->data)
		begin(hit, step);
}

static void take_step(struct hit *hit, const struct probe *probe, const struct step *step)
{
	struct span_node *task;

	switch (step->kind) {
	case STEP_MARK:
		mark(hit, step);
		break;
	case STEP_BEGIN:
		begin(hit, step);
		break;
	case STEP_END:
	case STEP_END_IF_OPEN:
		task = find_open(hit, UINT64_MAX, step->hash);
		if (task) {
			add_arguments(hit, step, task, NULL);
			end(hit, task);
		} else if (step->kind == STEP_END) {
			model__note(hit->model, ANOMALY_STRAY_END);
		}
		break;
	case STEP_RENEW:
		renew(hit, probe, step);
		break;
	case STEP_OPEN_GAPS:
	case STEP_CLOSE_GAPS:
		end_gap(hit);
		hit->state->gaps = step->kind == STEP_OPEN_GAPS ? step : NULL;
		break;
	case STEP_ENTER:
		break;
	}
}

/* A jump back to a function's start begins no new call, and adds no arguments. */
static void enter(const struct hit *hit, const struct probe *probe,
		  const struct record_call *record)
{
	struct span_node *call = hit->thread->own_stack.call;

	if (probe->steps.count && call && call->frame.sp == record->sp && !call->span.arguments &&
	    call->span.start == hit->thread->last_event_time)
		add_arguments(hit, probe->steps.items, call, NULL);
}

static void on_hit(struct probes *probes, const struct record_call *record)
{
	const struct probe *probe = map__get(&probes->by_id, record->site >> CALL_FLAG_BITS);
	struct hit hit = { probes->source.model };

	hit.thread = lives__find_thread(hit.model, record->pid, record->head.tid, NO_CPU);
	hit.state = thread_table_at(&probes->threads, hit.thread);
	if (record->sequence != hit.state->next_sequence)
		hit.state->gaps = NULL; /* their end may have been lost */
	hit.state->next_sequence = record->sequence + 1;
	if (!probe) {
		if (record->site & CALL_IS_PROBE)
			model__note(hit.model, ANOMALY_UNNAMED);
	} else if (!read_values(&hit, probe, record)) {
		model__note(hit.model, ANOMALY_MALFORMED);
	} else if (record->site & CALL_IS_PROBE) {
		vec_for_each(step, &probe->steps)
			take_step(&hit, probe, step);
		fill_gap(&hit);
	} else if (record->site & CALL_ENTERS) {
		enter(&hit, probe, record);
	}
}

static void play(struct source *source, const struct record *record, u32 cpu)
{
	struct probes *probes = container_of(source, struct probes, source);
	const struct record_call *call = (const void *)record;

	if (record->kind == RECORD_PROBE)
		define(probes, (const void *)record);
	else if (record->tid && (probes->by_id.count || call->site & CALL_IS_PROBE))
		on_hit(probes, call);
}

static void deinit(struct source *source)
{
	struct probes *probes = container_of(source, struct probes, source);

	map_for_each(entry, &probes->by_id)
		vec_free(&((struct probe *)entry->value)->steps);
	map__free_values(&probes->by_id);
	vec_free(&probes->threads);
}

const struct source_type probe_source = {
	.size = sizeof(struct probes),
	.kinds = KIND(PROBE) | KIND(CALL),
	.deinit = deinit,
	.play = play,
};
