/* SPDX-License-Identifier: BSD-3-Clause */
/* What the code for each kind of long event is given. */
#pragma once

#include "timeline/model/points.h"
#include "timeline/model/spans.h"
#include "timeline/sources/itt/image.h"

struct long_event {
	struct span_edge edge; /* its thread, label, time and ids */
	struct image *image;
	u32 name; /* the id */
	u32 detail;
	u32 flags;
	const void *payload;
	u32 size;
};

/* A point with the event's time, thread, label and ids. */
struct point long_event__point(const struct long_event *event, enum point_kind kind);
/* Reads the payload as values of one type. Returns false if it cannot be. */
bool long_event__value(const struct long_event *event, u32 type, struct value *value);
/* Reads a word of the payload. Returns false if there is none. */
bool long_event__word(const struct long_event *event, u32 index, u64 *word);
