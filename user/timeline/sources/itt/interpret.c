// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/sources/itt/interpret.h"

#include "timeline/model/barriers.h"
#include "timeline/model/links.h"
#include "timeline/model/pairing.h"
#include "timeline/model/segments.h"
#include "timeline/model/stacks.h"
#include "timeline/model/tasks.h"
#include "timeline/sources/itt/flow_graph.h"
#include "timeline/sources/itt/openmp.h"
#include "wire/names.h"

#define MAX_LOADED_CODE (1U << 20)

/* A JIT compiler reuses addresses, so a function is named by what was loaded there last. */
static const struct label *method_label(struct model *model, const struct long_event *event)
{
	const struct image *image = event->image;
	const struct definition *code =
		image->methods.count ? map__get(&image->definitions, event->name) : NULL;
	const char *name =
		code && code->kind == NAME_CODE ? map__get(&image->methods, code->address) : NULL;

	return name ? names__label(model, event->edge.label->domain, name) : NULL;
}

static bool on_task_begin(struct model *model, struct long_event *event)
{
	const struct label *better =
		method_label(model, event) ?: flow_graph__task_label(model, event);

	event->edge.label = better ?: event->edge.label;
	event->edge.thread->position.last_label = event->edge.label;
	tasks__begin(model, &event->edge);
	return true;
}

static bool on_task_end(struct model *model, struct long_event *event)
{
	tasks__end(model, &event->edge);
	return true;
}

static bool on_hidden(struct model *model, struct long_event *event)
{
	u64 count;

	if (!long_event__word(event, 0, &count))
		return false;
	event->edge.thread->stack->hidden += count;
	return true;
}

/* What to show for a span with no name, such as a frame. */
static const struct label *stand_in_for(struct model *model, struct image *image,
					const struct label *unnamed)
{
	const struct label *label = map__get(&image->stand_ins, unnamed->index);
	const char *domain = unnamed->domain;

	if (!label) {
		label = names__label(model, domain,
				     openmp__is_frame(unnamed) ? openmp__name_frame(model, domain)
							       : domain);
		map__put(&image->stand_ins, unnamed->index, (void *)label);
	}
	return label;
}

static bool set_span_kind(struct model *model, struct long_event *event)
{
	struct span_edge *edge = &event->edge;

	edge->kind = event->detail & 0xf;
	edge->scope = event->detail >> 4;
	if (!*edge->label->name)
		edge->label = flow_graph__label(model, event, &edge->id)
				      ?: stand_in_for(model, event->image, edge->label);
	return edge->kind != SPAN_TASK && edge->kind <= SPAN_MARK && edge->scope <= SCOPE_TASK;
}

static bool on_span_begin(struct model *model, struct long_event *event)
{
	struct span_node *node;
	struct value text;

	if (!set_span_kind(model, event))
		return false;
	node = pairing__begin(model, &event->edge);
	if (node && event->size && long_event__value(event, VALUE_TEXT, &text))
		spans__add_argument(model, node, names__format(model, "text"), &text);
	return true;
}

static bool on_span_end(struct model *model, struct long_event *event)
{
	if (!set_span_kind(model, event))
		return false;
	pairing__end(model, &event->edge);
	return true;
}

static bool on_span_whole(struct model *model, struct long_event *event)
{
	u64 end;

	if (!set_span_kind(model, event) || !long_event__word(event, 0, &end))
		return false;
	if (openmp__is_frame(event->edge.label))
		openmp__add_frame(model, event, clock_map__from_raw(&model->clocks, end));
	else
		pairing__add_whole(model, &event->edge, clock_map__from_raw(&model->clocks, end),
				   true);
	return true;
}

static bool on_group(struct model *model, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_GROUP);

	flow_graph__note_group(model, event);
	links__show_point(model, &point);
	return true;
}

static bool on_marker(struct model *model, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_MARKER);

	if (event->detail > SCOPE_TASK)
		return false;
	point.scope = event->detail;
	links__show_point(model, &point);
	if (point.scope == SCOPE_TASK) {
		event->edge.kind = SPAN_PHASE;
		event->edge.scope = SCOPE_THREAD;
		event->edge.id = event->edge.parent_id = (struct entity_id){};
		pairing__begin(model, &event->edge);
	}
	return true;
}

static bool show_action(struct model *model, struct long_event *event, struct point point,
			u32 actions)
{
	if (event->detail >= actions)
		return false;
	point.detail = event->detail;
	points__show(model, &point);
	return true;
}

static bool on_control(struct model *model, struct long_event *event)
{
	return show_action(model, event, long_event__point(event, POINT_CONTROL), CONTROL_ACTIONS);
}

static bool on_id(struct model *model, struct long_event *event)
{
	if (event->detail)
		links__forget_id(model, event->edge.thread, &event->edge.id);
	return show_action(model, event, long_event__point(event, POINT_ID), 2);
}

static const struct label *label_of_id(struct model *model, const struct long_event *event,
				       const struct entity_id *id)
{
	const struct label *part = flow_graph__label(model, event, id);
	const struct span_node *open;

	if (part)
		return part;
	open = entity_id_is_null(id) ? NULL : pairing__find(model, event->edge.thread, id);
	return open ? open->span.label : NULL;
}

static bool on_relation(struct model *model, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_RELATION);
	const struct span_node *head = pairing__find(model, event->edge.thread, &point.id);

	if (head) {
		point.span = &head->span;
		point.id = head->span.id;
	}
	point.id_label = head ? head->span.label : label_of_id(model, event, &point.id);
	point.other_label = label_of_id(model, event, &point.other_id);
	flow_graph__note_relation(model, event);
	point.detail = event->detail;
	if (!show_action(model, event, point, RELATIONS))
		return false;
	links__add_relation(model, &point);
	return true;
}

static bool on_heap(struct model *model, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_HEAP);

	return long_event__word(event, 0, &point.address) &&
	       long_event__word(event, 1, &point.size) &&
	       show_action(model, event, point, HEAP_ACTIONS);
}

static bool on_barrier(struct model *model, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_BARRIER);
	u64 word;

	if (!long_event__word(event, 0, &word))
		return false;
	if (event->detail == BARRIERS_FORGOTTEN) {
		model->summary.anomalies[ANOMALY_TOO_MANY_BARRIERS] += word;
		return true;
	}
	point.address = word;
	if (event->detail == BARRIER_REACHED)
		barriers__arrive(model, point.thread, word, point.time);
	return show_action(model, event, point, BARRIER_REACHED + 1);
}

static bool on_code(struct model *model, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_CODE);
	bool is_module = event->detail == CODE_MODULE_LOAD || event->detail == CODE_MODULE_UNLOAD;
	struct map *loaded = is_module ? &event->image->modules : &event->image->methods;
	const char *name;

	if (!long_event__word(event, 0, &point.address) || !long_event__word(event, 1, &point.size))
		return false;
	name = map__remove(loaded, point.address);
	if (!event->name) {
		/* An unload gives only the address, and the load may precede the recording. */
		name = name ?: image__range_name(model, event->image, point.address);
		if (name)
			point.label = names__label(model, point.label->domain, name);
	} else if (loaded->count < MAX_LOADED_CODE) {
		map__put(loaded, point.address, (void *)point.label->name);
	} else {
		model__note(model, ANOMALY_UNNAMED);
	}
	point.detail = event->detail;
	stacks__note_code(model, &point);
	return show_action(model, event, point, CODE_ACTIONS);
}

static bool on_track(struct model *model, struct long_event *event)
{
	image__set_track(model, event->image, event->edge.thread, event->name);
	return true;
}

static bool on_resume(struct model *model, struct long_event *event)
{
	struct segment segment = { .start = event->edge.time };
	u64 ready_for;

	event->edge.kind = SPAN_OVERLAPPED;
	if (long_event__word(event, 0, &ready_for))
		segment.ready = MAX(segment.start - time_from_wire(ready_for), 1);
	segments__resume(model, event->edge.thread, pairing__find_open(model, &event->edge),
			 segment);
	return true;
}

static bool on_suspend(struct model *model, struct long_event *event)
{
	segments__suspend(model, event->edge.thread, event->edge.time);
	return true;
}

static bool (*const interpreters[])(struct model *model, struct long_event *event) = {
	[OP_TASK_BEGIN] = on_task_begin,
	[OP_TASK_END] = on_task_end,
	[OP_SPAN_BEGIN] = on_span_begin,
	[OP_SPAN_END] = on_span_end,
	[OP_SPAN_WHOLE] = on_span_whole,
	[OP_GROUP] = on_group,
	[OP_BARRIER] = on_barrier,
	[OP_MARKER] = on_marker,
	[OP_METADATA] = on_metadata,
	[OP_COUNTER] = on_counter,
	[OP_CONTROL] = on_control,
	[OP_HIDDEN] = on_hidden,
	[OP_RELATION] = on_relation,
	[OP_ID] = on_id,
	[OP_TRACK] = on_track,
	[OP_HISTOGRAM] = on_histogram,
	[OP_SYNC] = on_sync,
	[OP_HEAP] = on_heap,
	[OP_CODE] = on_code,
	[OP_STACK] = on_stack,
	[OP_RESUME] = on_resume,
	[OP_SUSPEND] = on_suspend,
	[OP_SPIN] = on_spin,
};

bool long_event__interpret(struct model *model, u32 op, struct long_event *event)
{
	return op >= ARRAY_SIZE(interpreters) || !interpreters[op] ||
	       interpreters[op](model, event);
}
