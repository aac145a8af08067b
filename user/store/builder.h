/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes chunks, for the recorder and for importers. Each returns what the sink returned. */
#pragma once

#include "store/chunk.h"
#include "store/records.h"

/* Gathers records, and hands the sink a chunk whenever there are enough. */
struct chunk_builder {
	struct chunk_sink sink;
	struct chunk_header header;
	struct encoder *encoder;
};

/* `kind` is CHUNK_EVENTS or CHUNK_DEFINITIONS. */
void chunk_builder__init(struct chunk_builder *builder, struct chunk_sink sink,
			 enum chunk_kind kind, u32 cpu);
void chunk_builder__deinit(struct chunk_builder *builder);
int chunk_builder__add(struct chunk_builder *builder, const struct record *record);
int chunk_builder__flush(struct chunk_builder *builder);

/* Begins a trace. `facts` are "key=value" texts, up to a NULL; this machine's own are added. */
int write_host_chunk(const struct chunk_sink *sink, u64 start, const char *const *facts);
/* Promises that every event before `complete_until` has been written. */
int write_clock_chunk(const struct chunk_sink *sink, const struct clock_point *point,
		      u64 complete_until);
int write_end_chunk(const struct chunk_sink *sink, u64 end);
