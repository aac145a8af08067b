/* SPDX-License-Identifier: BSD-3-Clause */
/* Chunks: the self-contained pieces that a trace is made of. docs/file-format.md specifies them. */
#pragma once

#include "util/base.h"

#define TRACE_MAGIC "SEATRACE"
#define TRACE_VERSION 2

struct trace_header {
	char magic[8];
	u32 version;
	u32 size; /* of this header */
};

#define CHUNK_MAGIC 0x4b4843f5 /* "\xf5CHK" */
#define CHUNK_MAX_SIZE (16U << 20)
/* Decoded bytes for each byte of a chunk, header included. Writers pad what would go beyond it. */
#define CHUNK_MAX_EXPANSION 256
#define CHUNK_NO_CPU UINT32_MAX
#define CHUNK_MAX_CPUS 65536

enum chunk_kind {
	CHUNK_HOST = 1,	       /* NUL-ended key=value texts; first_ns is the start of the trace */
	CHUNK_DEFINITIONS = 2, /* records that hold wherever they stand in the file */
	CHUNK_EVENTS = 3,      /* one CPU's records, in order */
	CHUNK_CLOCK = 4,       /* struct clock_point; events before last_ns have all been written */
	CHUNK_END = 5,	       /* empty; last_ns is the end of the trace */
};

enum chunk_codec {
	CODEC_PLAIN = 0,
	CODEC_WHOLE_WORDS = 1, /* of version 1: CODEC_RECORDS without its stream of widths */
	CODEC_RECORDS = 2,     /* see store/codec.h */
};

struct chunk_header {
	u32 magic;
	u16 kind;  /* chunk_kind */
	u16 codec; /* chunk_codec */
	u32 cpu;
	u32 source; /* which of several merged recordings it belongs to */
	u32 stored_size;
	u32 size; /* once decoded */
	u64 first_ns;
	u64 last_ns;
	u64 first_tick; /* the earliest counter reading in its batches, or 0 */
	u32 payload_check;
	u32 header_check; /* of all the fields above */
};

struct chunk {
	struct chunk_header header;
	const void *payload; /* stored_size bytes, aligned to 8 */
};

/* Where chunks go. The chunk lasts only for the call. Returns 0 or a negative errno. */
struct chunk_sink {
	int (*write)(void *context, const struct chunk *chunk);
	void *context;
};

static inline int chunk_sink__write(const struct chunk_sink *sink, const struct chunk *chunk)
{
	return sink->write(sink->context, chunk);
}

/* The least that a payload which decodes to `size` may take. */
static inline size_t least_stored_size(size_t size)
{
	return MAX(size / CHUNK_MAX_EXPANSION, sizeof(struct chunk_header)) -
	       sizeof(struct chunk_header);
}

/* Sets the magic and both checksums. */
void chunk__seal(struct chunk *chunk);
/* Whether the header is whole and within the limits. */
bool chunk_header__is_valid(const struct chunk_header *header);
bool chunk__payload_is_valid(const struct chunk *chunk);
/* A copy in one allocation, for free(). */
struct chunk *chunk__clone(const struct chunk *chunk);
