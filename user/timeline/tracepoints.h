/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps the formats of tracepoints, and shows their events. */
#pragma once

#include "timeline/model.h"
#include "util/map.h"

struct timeline;

struct tracepoints {
	struct map formats; /* by id */
};

void tracepoints__deinit(struct tracepoints *tracepoints);

void timeline__define_tracepoint(struct timeline *timeline,
				 const struct record_tracepoint_format *record);
void timeline__play_tracepoint(struct timeline *timeline, const struct record_tracepoint *record,
			       u32 cpu);
void timeline__play_tracepoint_text(struct timeline *timeline,
				    const struct record_tracepoint_text *record, u32 cpu);
