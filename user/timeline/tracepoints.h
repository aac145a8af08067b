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
/* Returns false if the format is malformed, or one too many. */
bool tracepoints__define(struct tracepoints *tracepoints,
			 const struct record_tracepoint_format *record);
/*
 * Of the format and the values of the fields. The raw bytes of one event differ between two
 * tracers: the kernel clears no padding, and an interrupt in between changes the flags.
 */
u64 tracepoints__hash(struct tracepoints *tracepoints, const struct record_tracepoint *record);

void timeline__play_tracepoint(struct timeline *timeline, const struct record_tracepoint *record,
			       u32 cpu);
void timeline__play_tracepoint_text(struct timeline *timeline,
				    const struct record_tracepoint_text *record, u32 cpu);
