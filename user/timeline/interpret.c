// SPDX-License-Identifier: BSD-3-Clause
/* What each long event means. */
#include "timeline/events.h"

static bool on_task_begin(struct timeline *timeline, struct long_event *event)
{
	event->edge.label = producers__task_label(timeline, event);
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

static bool set_span_kind(struct timeline *timeline, struct long_event *event)
{
	struct span_edge *edge = &event->edge;

	edge->kind = event->detail & 0xf;
	edge->scope = event->detail >> 4;
	if (!*edge->label->label.name)
		edge->label = producers__unnamed_label(timeline, edge->label);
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
				 !producers__is_openmp(&event->edge.label->label));
	return true;
}

static bool on_group(struct timeline *timeline, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_GROUP);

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

static bool on_relation(struct timeline *timeline, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_RELATION);
	const struct span_node *head = timeline__find_span(timeline, event->edge.thread, &point.id);

	producers__note_relation(event);
	if (head) {
		point.span = &head->span;
		point.id = head->span.id;
	}
	return show_action(timeline, event, point, RELATIONS);
}

static bool on_heap(struct timeline *timeline, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_HEAP);

	return long_event__word(event, 0, &point.address) &&
	       long_event__word(event, 1, &point.size) &&
	       show_action(timeline, event, point, HEAP_ACTIONS);
}

static bool on_code(struct timeline *timeline, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_CODE);
	const char *name;

	if (!long_event__word(event, 0, &point.address) || !long_event__word(event, 1, &point.size))
		return false;
	/* An unload gives only the address. */
	name = event->name ? NULL : image__range_name(event->image, point.address);
	if (name)
		point.label = &timeline__label(timeline, point.label->domain, name)->label;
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
