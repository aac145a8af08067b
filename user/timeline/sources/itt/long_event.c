// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/sources/itt/long_event.h"

struct point long_event__point(const struct long_event *event, enum point_kind kind)
{
	return (struct point){ .kind = kind,
			       .time = event->edge.time,
			       .thread = &event->edge.thread->thread,
			       .track = event->edge.thread->stack->track,
			       .label = event->edge.label,
			       .id = event->edge.id,
			       .other_id = event->edge.parent_id };
}

bool long_event__value(const struct long_event *event, u32 type, struct value *value)
{
	*value = (struct value){ .type = type,
				 .count = event->size / value_type_size(type),
				 .data = event->payload,
				 .truncated = event->flags & EVENT_TRUNCATED };
	return type < VALUE_TYPES && (value->count || type == VALUE_TEXT);
}

bool long_event__word(const struct long_event *event, u32 index, u64 *word)
{
	if (event->size / sizeof(*word) <= index)
		return false;
	*word = ((const u64 *)event->payload)[index];
	return true;
}
