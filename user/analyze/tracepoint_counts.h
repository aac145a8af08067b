/* SPDX-License-Identifier: BSD-3-Clause */
/* How often each tracepoint fired during one instance. */
#pragma once

#include "timeline/model.h"
#include "util/vec.h"

struct tracepoint_count {
	const struct label *label;
	u64 own; /* on the instance's thread, or in an interrupt of it */
	u64 elsewhere;
};

/* Set `thread_index`, and zero the rest. */
struct tracepoint_counts {
	u32 thread_index;
	VEC(struct tracepoint_count) kinds;
	u64 others; /* events of the kinds that found no room */
};

void tracepoint_counts__add(struct tracepoint_counts *counts, const struct tracepoint_event *event);
/* The thread's own come first, and the most frequent among them. */
void tracepoint_counts__sort(struct tracepoint_counts *counts);
