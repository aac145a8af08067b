// SPDX-License-Identifier: BSD-3-Clause
#include "import/packed_input.h"

#define GZIP_MAGIC "\x1f\x8b"
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

bool is_gzip(const u8 *start, size_t size)
{
	return size >= 2 && !memcmp(start, GZIP_MAGIC, 2);
}

void packed_input__init(struct packed_input *in, int fd)
{
	*in = (struct packed_input){ .fd = fd };
	if (inflateInit2(&in->stream, GZIP_WINDOW_BITS) != Z_OK)
		out_of_memory();
}

void packed_input__deinit(struct packed_input *in)
{
	inflateEnd(&in->stream);
}

static void refill(struct packed_input *in)
{
	z_stream *stream = &in->stream;
	ssize_t got;

	stream->next_in = in->buffer;
	/* The magic number must come whole. */
	do {
		got = read(in->fd, in->buffer + stream->avail_in,
			   PACKED_BLOCK_SIZE - stream->avail_in);
		stream->avail_in += MAX(got, 0);
	} while (got < 0 ? errno == EINTR : got && in->taken + stream->avail_in < 2);
	in->read_error = got < 0 ? errno : 0;
	if (!in->taken)
		in->is_gzip = is_gzip(in->buffer, stream->avail_in);
	in->taken += stream->avail_in;
}

static void inflate_some(struct packed_input *in)
{
	int result;

	/* As gzip does, pass over what follows the last member. */
	if (in->is_between_members &&
	    (!in->stream.avail_in || *in->stream.next_in != (u8)GZIP_MAGIC[0])) {
		in->is_over = true;
		return;
	}
	result = inflate(&in->stream, Z_NO_FLUSH);
	in->is_between_members = result == Z_STREAM_END;
	if (result == Z_STREAM_END) {
		inflateReset(&in->stream);
	} else if (result != Z_OK) {
		in->flaw = result == Z_BUF_ERROR ? "cut off" : "damaged";
		in->is_over = true;
	}
}

static void pass_some(struct packed_input *in)
{
	z_stream *stream = &in->stream;
	u32 size = MIN(stream->avail_in, stream->avail_out);

	stream->next_out = mempcpy(stream->next_out, stream->next_in, size);
	stream->next_in += size;
	stream->avail_in -= size;
	stream->avail_out -= size;
	in->is_over = !size;
}

size_t packed_input__read(struct packed_input *in)
{
	in->stream.next_out = in->unpacked;
	in->stream.avail_out = PACKED_BLOCK_SIZE;
	while (in->stream.avail_out && !in->is_over && !in->read_error) {
		if (!in->stream.avail_in)
			refill(in);
		if (in->is_gzip)
			inflate_some(in);
		else
			pass_some(in);
	}
	return PACKED_BLOCK_SIZE - in->stream.avail_out;
}
