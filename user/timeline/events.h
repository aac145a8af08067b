/* SPDX-License-Identifier: BSD-3-Clause */
/* What the code for each kind of long event is given. */
#pragma once

#include "timeline/internal.h"

struct long_event {
	struct span_edge edge; /* its thread, label, time and ids */
	const struct image *image;
	u32 detail;
	u32 flags;
	const void *payload;
	u32 size;
};

/* A point with the event's time, thread, label and ids. */
struct point long_event__point(const struct long_event *event, enum point_kind kind);
/* Reads the payload as values of one type. Returns false if it cannot be. */
bool long_event__value(const struct long_event *event, u32 type, struct value *value);
/* Reads the first word of the payload. Returns false if there is none. */
bool long_event__word(const struct long_event *event, u64 *word);

/* Passes a point on, if the filter selects it. Its label must be one of the timeline's. */
void timeline__show_point(struct timeline *timeline, const struct point *point);

/* Returns false if the event is malformed. An op that is not known is passed over. */
bool timeline__interpret(struct timeline *timeline, u32 op, struct long_event *event);
