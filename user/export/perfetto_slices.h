/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Spans and markers as Perfetto's slices, and the links between them as flows.
 *
 * A flow has to be named in the first event of both its slices, yet a relation may come long after
 * they began, or ended. So a span is written only at its end, and a slice with an id is held back
 * beyond that, for as long as there is room. Perfetto sorts the events by time.
 */
#pragma once

#include "export/perfetto_event.h"
#include "export/perfetto_tracks.h"

struct held_queue {
	struct held_slice *first;
	struct held_slice *last;
};

struct task_extent {
	s64 start;
	s64 end;
	u32 depth;
};

/* All zero but for the first two is an empty one. */
struct slices {
	struct events *events;
	struct tracks *tracks;
	struct held_queue queue; /* the oldest is written first */
	struct map by_serial;
	size_t held_bytes;
	u64 last_flow;
	VEC(struct task_extent) last_tasks; /* by track: the task that ended last */
};

/* These two own the span's observer_data. */
void slices__begin(struct slices *slices, struct span *span);
void slices__end(struct slices *slices, struct span *span);
/* For a marker or a task group. */
void slices__instant(struct slices *slices, const struct point *point, u64 track);
/* Makes metadata an argument of the instant whose id it names. False if there is none. */
bool slices__describe_instant(struct slices *slices, const struct point *metadata);
/* For the open head of a relation, which may have no id, and may end before its tail is known. */
void slices__expect_link(struct slices *slices, const struct span *span);
void slices__link(struct slices *slices, const struct link *link, s64 now);
/* Writes what is still held, and frees everything. */
void slices__finish(struct slices *slices);
