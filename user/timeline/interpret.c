// SPDX-License-Identifier: BSD-3-Clause
/* What each long event means. */
#include "timeline/events.h"

static bool on_task_begin(struct timeline *timeline, struct long_event *event)
{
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

	if (!long_event__word(event, &count))
		return false;
	event->edge.thread->stack.hidden += count;
	return true;
}

static bool set_span_kind(struct timeline *timeline, struct long_event *event)
{
	const struct label *label = &event->edge.label->label;

	if (event->detail == SPAN_TASK || event->detail >= SPAN_KINDS)
		return false;
	event->edge.kind = event->detail;
	/* A frame has no name of its own, and neither has a region of some libraries. */
	if (!*label->name)
		event->edge.label = timeline__label(timeline, label->domain, label->domain);
	return true;
}

static bool on_span_begin(struct timeline *timeline, struct long_event *event)
{
	if (!set_span_kind(timeline, event))
		return false;
	timeline__begin_span(timeline, &event->edge);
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

	if (!set_span_kind(timeline, event) || !long_event__word(event, &end))
		return false;
	timeline__add_whole_span(timeline, &event->edge,
				 clock_map__from_raw(&timeline->clocks, end));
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

static bool on_metadata(struct timeline *timeline, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_METADATA);
	struct span_node *target = NULL;

	if (event->detail >> 4 > SCOPE_TASK ||
	    !long_event__value(event, event->detail & 0xf, &point.value))
		return false;
	point.scope = event->detail >> 4;
	if (point.scope == SCOPE_UNKNOWN || point.scope == SCOPE_TASK)
		target = timeline__find_span(timeline, event->edge.thread, &point.id);
	if (target) {
		timeline__add_argument(timeline, target, point.label->name, &point.value);
		point.span = &target->span;
	}
	timeline__show_point(timeline, &point);
	return true;
}

static bool on_counter(struct timeline *timeline, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_COUNTER);

	if (event->detail == VALUE_BLOB || event->detail == VALUE_TEXT ||
	    !long_event__value(event, event->detail, &point.value))
		return false;
	point.value.count = 1;
	timeline__show_point(timeline, &point);
	return true;
}

static bool on_control(struct timeline *timeline, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_CONTROL);

	if (event->detail >= CONTROL_ACTIONS)
		return false;
	point.detail = event->detail;
	timeline__show_point(timeline, &point);
	return true;
}

static bool (*const interpreters[])(struct timeline *timeline, struct long_event *event) = {
	[OP_TASK_BEGIN] = on_task_begin, [OP_TASK_END] = on_task_end,
	[OP_SPAN_BEGIN] = on_span_begin, [OP_SPAN_END] = on_span_end,
	[OP_SPAN_WHOLE] = on_span_whole, [OP_GROUP] = on_group,
	[OP_MARKER] = on_marker,	 [OP_METADATA] = on_metadata,
	[OP_COUNTER] = on_counter,	 [OP_CONTROL] = on_control,
	[OP_HIDDEN] = on_hidden,
};

bool timeline__interpret(struct timeline *timeline, u32 op, struct long_event *event)
{
	return op >= ARRAY_SIZE(interpreters) || !interpreters[op] ||
	       interpreters[op](timeline, event);
}
