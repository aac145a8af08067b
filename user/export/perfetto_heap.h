/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns heap calls into counters: live bytes, and with SEAPI's memcount live blocks by size. */
#pragma once

#include "analyze/stats/allocations.h"
#include "export/perfetto_event.h"
#include "export/perfetto_tracks.h"

struct process_counters {
	u64 live_bytes_track;
	VEC(struct size_counter *) sizes;
};

/* All zero but for the first three is an empty one. */
struct heap_counters {
	struct events *events;
	struct tracks *tracks;
	const struct host *host;
	struct allocations allocations;
	VEC(struct process_counters) processes;
	struct map sizes;
};

void heap_counters__add(struct heap_counters *counters, const struct point *call);
void heap_counters__exec(struct heap_counters *counters, const struct sched_event *exec);
void heap_counters__free(struct heap_counters *counters);
