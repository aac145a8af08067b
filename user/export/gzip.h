/* SPDX-License-Identifier: BSD-3-Clause */
/* Compresses a stream of bytes, piece by piece. */
#pragma once

#include <zlib.h>

#include "util/output.h"

static inline void gzip__init(z_stream *stream)
{
	*stream = (z_stream){};
	/* Adding 16 to the window's bits asks for gzip's header. */
	if (deflateInit2(stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
}

/* The last piece also frees the stream. */
static inline void gzip__write(z_stream *stream, struct output *out, const void *data, size_t size,
			       bool is_last)
{
	const size_t step = 16U << 10;

	stream->next_in = (Bytef *)data;
	stream->avail_in = size;
	do {
		stream->next_out = (Bytef *)output__reserve(out, step);
		stream->avail_out = step;
		deflate(stream, is_last ? Z_FINISH : Z_NO_FLUSH);
		out->next = (char *)stream->next_out;
	} while (!stream->avail_out);
	if (is_last)
		deflateEnd(stream);
}
