/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps a merge's memory and time in proportion to the size of its inputs. */
#pragma once

#include "store/reader.h"
#include "util/map.h"

#define EXCESS_OF_THREADS "threads and processes"
#define EXCESS_OF_GAPS "gaps and records out of order"
#define EXCESS_OF_FORMATS "formats of tracepoints"
#define EXCESS_OF_EVENTS "events at one moment"

struct spending {
	u64 input_size; /* of all inputs */
	u64 bytes;
	u64 steps;
	const char *excess; /* what there is too much of, or NULL */
};

/* `what` is to blame if these are the bytes that go beyond the allowance. */
void spending__charge(struct spending *spending, u64 bytes, const char *what);
/* As map__get_or_make, for what is kept of a thread or a process. */
void *spending__entry(struct spending *spending, struct map *map, u64 key, size_t size);
/* Whether a search may take another step. */
bool spending__may_step(struct spending *spending);

static inline void spending__refund(struct spending *spending, u64 bytes)
{
	spending->bytes -= bytes;
}

/* Refuses the input that is being read, once there is an excess. */
static inline int spending__check(const struct spending *spending,
				  const struct trace_reader *reader)
{
	return unlikely(spending->excess) ? trace_reader__refuse(reader, spending->excess) : 0;
}
