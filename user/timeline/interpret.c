// SPDX-License-Identifier: BSD-3-Clause
/* What each long event means. */
#include "timeline/events.h"
#include "wire/names.h"

#define MAX_LOADED_CODE (1U << 20)

/* A JIT compiler reuses addresses, so a function is named by what was loaded there last. */
static const struct label_node *method_label(struct timeline *timeline,
					     const struct long_event *event)
{
	const struct image *image = event->image;
	const struct definition *code =
		image->methods.count ? map__get(&image->definitions, event->name) : NULL;
	const char *name =
		code && code->kind == NAME_CODE ? map__get(&image->methods, code->address) : NULL;

	return name ? timeline__label(timeline, event->edge.label->label.domain, name) : NULL;
}

static bool on_task_begin(struct timeline *timeline, struct long_event *event)
{
	const struct label_node *better =
		method_label(timeline, event) ?: flow_graph__task_label(timeline, event);

	event->edge.label = better ?: event->edge.label;
	event->edge.thread->last_label = &event->edge.label->label;
	timeline__begin_task(timeline, &event->edge);
	return true;
}

static bool on_task_end(struct timeline *timeline, struct long_event *event)
{
	timeline__end_task(timeline, event->edge.thread, event->edge.time,
			   event->edge.has_own_time);
	return true;
}

static bool on_hidden(struct timeline *timeline, struct long_event *event)
{
	u64 count;

	if (!long_event__word(event, 0, &count))
		return false;
	event->edge.thread->stack->hidden += count;
	return true;
}

/* What to show for a span with no name, such as a frame. */
static const struct label_node *stand_in_for(struct timeline *timeline,
					     const struct label_node *unnamed)
{
	const char *domain = unnamed->label.domain;

	if (!unnamed->stand_in)
		((struct label_node *)unnamed)->stand_in =
			timeline__label(timeline, domain,
					openmp__is_frame(&unnamed->label)
						? openmp__name_frame(&timeline->names, domain)
						: domain);
	return unnamed->stand_in;
}

static bool set_span_kind(struct timeline *timeline, struct long_event *event)
{
	struct span_edge *edge = &event->edge;

	edge->kind = event->detail & 0xf;
	edge->scope = event->detail >> 4;
	if (!*edge->label->label.name)
		edge->label = flow_graph__label(timeline, event, &edge->id)
				      ?: stand_in_for(timeline, edge->label);
	return edge->kind != SPAN_TASK && edge->kind <= SPAN_MARK && edge->scope <= SCOPE_TASK;
}

static bool on_span_begin(struct timeline *timeline, struct long_event *event)
{
	struct span_node *node;
	struct value text;

	if (!set_span_kind(timeline, event))
		return false;
	node = timeline__begin_span(timeline, &event->edge);
	if (node && event->size && long_event__value(event, VALUE_TEXT, &text))
		timeline__add_argument(timeline, node, names__format(&timeline->names, "text"),
				       &text);
	return true;
}

static bool on_span_end(struct timeline *timeline, struct long_event *event)
{
	if (!set_span_kind(timeline, event))
		return false;
	timeline__end_span(timeline, &event->edge);
	return true;
}

static bool on_span_whole(struct timeline *timeline, struct long_event *event)
{
	u64 end;

	if (!set_span_kind(timeline, event) || !long_event__word(event, 0, &end))
		return false;
	/* Any thread may submit a frame, but OpenMP's come from the thread that led the region. */
	timeline__add_whole_span(timeline, &event->edge,
				 clock_map__from_raw(&timeline->clocks, end),
				 !openmp__is_frame(&event->edge.label->label));
	return true;
}

static bool on_group(struct timeline *timeline, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_GROUP);

	flow_graph__note_group(timeline, event);
	timeline__show_point(timeline, &point);
	return true;
}

static bool on_marker(struct timeline *timeline, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_MARKER);

	if (event->detail > SCOPE_TASK)
		return false;
	point.scope = event->detail;
	timeline__show_point(timeline, &point);
	return true;
}

static bool show_action(struct timeline *timeline, struct long_event *event, struct point point,
			u32 actions)
{
	if (event->detail >= actions)
		return false;
	point.detail = event->detail;
	timeline__show_point(timeline, &point);
	return true;
}

static bool on_control(struct timeline *timeline, struct long_event *event)
{
	return show_action(timeline, event, long_event__point(event, POINT_CONTROL),
			   CONTROL_ACTIONS);
}

static bool on_id(struct timeline *timeline, struct long_event *event)
{
	return show_action(timeline, event, long_event__point(event, POINT_ID), 2);
}

static const struct label *label_of_id(struct timeline *timeline, const struct long_event *event,
				       const struct entity_id *id)
{
	const struct label_node *part = flow_graph__label(timeline, event, id);
	const struct span_node *open;

	if (part)
		return &part->label;
	open = entity_id_is_null(id) ? NULL : timeline__find_span(timeline, event->edge.thread, id);
	return open ? open->span.label : NULL;
}

static bool on_relation(struct timeline *timeline, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_RELATION);
	const struct span_node *head = timeline__find_span(timeline, event->edge.thread, &point.id);

	if (head) {
		point.span = &head->span;
		point.id = head->span.id;
	}
	point.id_label = head ? head->span.label : label_of_id(timeline, event, &point.id);
	point.other_label = label_of_id(timeline, event, &point.other_id);
	flow_graph__note_relation(timeline, event);
	return show_action(timeline, event, point, RELATIONS);
}

static bool on_heap(struct timeline *timeline, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_HEAP);

	return long_event__word(event, 0, &point.address) &&
	       long_event__word(event, 1, &point.size) &&
	       show_action(timeline, event, point, HEAP_ACTIONS);
}

static bool on_barrier(struct timeline *timeline, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_BARRIER);
	u64 word;

	if (!long_event__word(event, 0, &word))
		return false;
	if (event->detail == BARRIERS_FORGOTTEN) {
		timeline->summary.anomalies[ANOMALY_TOO_MANY_BARRIERS] += word;
		return true;
	}
	point.address = word;
	return show_action(timeline, event, point, BARRIER_REACHED + 1);
}

static bool on_code(struct timeline *timeline, struct long_event *event)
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
		name = name ?: timeline__range_name(timeline, event->image, point.address);
		if (name)
			point.label = &timeline__label(timeline, point.label->domain, name)->label;
	} else if (loaded->count < MAX_LOADED_CODE) {
		map__put(loaded, point.address, (void *)point.label->name);
	} else {
		timeline->summary.anomalies[ANOMALY_UNNAMED]++;
	}
	return show_action(timeline, event, point, CODE_ACTIONS);
}

static bool on_track(struct timeline *timeline, struct long_event *event)
{
	timeline__set_track(timeline, event->edge.thread, event->image, event->name);
	return true;
}

static bool (*const interpreters[])(struct timeline *timeline, struct long_event *event) = {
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
};

bool timeline__interpret(struct timeline *timeline, u32 op, struct long_event *event)
{
	return op >= ARRAY_SIZE(interpreters) || !interpreters[op] ||
	       interpreters[op](timeline, event);
}
