/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps the formats of tracepoints, and decodes their events. */
#pragma once

#include "timeline/model.h"
#include "util/map.h"

enum {
	TEXT_SYSTEM,
	TEXT_NAME,
	TEXT_BODY,
	TRACEPOINT_TEXTS
};

struct tracepoint_format {
	const char *texts[TRACEPOINT_TEXTS];
	struct tracepoint_layout *layout; /* NULL until it is used */
	const struct label *label;	  /* for the user to keep there */
	char storage[];
};

/* All zero is an empty one. */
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

bool tracepoint_format__decode(struct tracepoint_format *format, const u8 *data, size_t size,
			       struct tracepoint_event *event);
bool split_tracepoint_texts(const char *at, size_t size, const char *texts[TRACEPOINT_TEXTS]);
