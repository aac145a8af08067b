/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Turns chunks that come in any order into a trace: the host, the definitions, the events by time
 * with the clock points among them, and the end. The chunks wait in a temporary file.
 */
#pragma once

#include "store/chunk.h"

struct sorter;

int sorter__new(struct sorter **sorter);
void sorter__free(struct sorter *sorter);

/*
 * Takes chunks of all kinds. Host chunks are all kept, and the earliest starts the trace. What a
 * clock chunk promises is ignored. Chunks of events that begin together stay in their order.
 */
struct chunk_sink sorter__sink(struct sorter *sorter);
/* The trace gets one end chunk, at its latest time, if any came in. */
int sorter__write(struct sorter *sorter, struct chunk_sink out);
