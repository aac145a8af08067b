// SPDX-License-Identifier: BSD-3-Clause
#include "import/packed_stream.h"

#define GZIP_ONLY (MAX_WBITS + 16)
#define GZIP_FIRST_BYTE 0x1f
#define GZIP_SECOND_BYTE 0x8b
#define MAX_TRAILING_BLOCKS 16

/* Even from a pipe, the first block has the two bytes that tell gzip. */
static size_t read_packed(struct packed_stream *stream)
{
	size_t size = 0;
	ssize_t got;

	do {
		got = read(stream->fd, stream->packed + size, START_SIZE - size);
		size += MAX(got, 0);
	} while (got > 0 && stream->place + size < 2);
	if (got < 0)
		stream->flaw = strerror(errno);
	stream->place += size;
	stream->furthest = MAX(stream->furthest, stream->place);
	stream->zlib.next_in = stream->packed;
	stream->zlib.avail_in = size;
	return size;
}

static size_t inflate_block(struct packed_stream *stream)
{
	z_stream *zlib = &stream->zlib;

	zlib->next_out = stream->plain;
	zlib->avail_out = START_SIZE;
	while (zlib->avail_out && !stream->flaw) {
		if (!zlib->avail_in)
			read_packed(stream);
		/* Another stream may follow, or padding. */
		if (stream->state == Z_STREAM_END) {
			if (!zlib->avail_in || *zlib->next_in != GZIP_FIRST_BYTE)
				break;
			inflateReset(zlib);
		}
		stream->state = inflate(zlib, Z_NO_FLUSH);
		if (stream->state != Z_OK && stream->state != Z_STREAM_END && !stream->flaw)
			stream->flaw = zlib->msg ?: "it ends early";
	}
	return START_SIZE - zlib->avail_out;
}

static la_ssize_t on_read(struct archive *archive, void *context, const void **block)
{
	struct packed_stream *stream = context;
	bool is_first = !stream->furthest;

	if (!stream->is_gzip) {
		size_t size = read_packed(stream);

		*block = stream->packed;
		stream->is_gzip = is_first && size >= 2 && stream->packed[0] == GZIP_FIRST_BYTE &&
				  stream->packed[1] == GZIP_SECOND_BYTE;
		if (!stream->is_gzip)
			return (la_ssize_t)size;
		if (inflateInit2(&stream->zlib, GZIP_ONLY) != Z_OK)
			out_of_memory();
	}
	*block = stream->plain;
	return (la_ssize_t)inflate_block(stream);
}

static la_int64_t on_seek(struct archive *archive, void *context, la_int64_t offset, int whence)
{
	struct packed_stream *stream = context;
	off_t place = stream->is_gzip ? -1 : lseek(stream->fd, offset, whence);

	if (place < 0)
		return ARCHIVE_FAILED;
	stream->place = place;
	return place;
}

int packed_stream__open(struct packed_stream *stream, struct archive *archive)
{
	archive_read_set_seek_callback(archive, on_seek);
	return archive_read_open(archive, stream, NULL, on_read, NULL);
}

void packed_stream__finish(struct packed_stream *stream)
{
	for (int i = 0; stream->is_gzip && i < MAX_TRAILING_BLOCKS && inflate_block(stream); i++)
		;
}

void packed_stream__deinit(struct packed_stream *stream)
{
	if (stream->is_gzip)
		inflateEnd(&stream->zlib);
}
