// SPDX-License-Identifier: BSD-3-Clause
#include "store/writer.h"

#include <poll.h>
#include <sys/uio.h>

#include "util/log.h"

static const char *advice_for(int error)
{
	switch (error) {
	case ENOSPC:
	case EDQUOT:
		return "free some space, or choose another place with -o";
	case EFBIG:
		return "raise the limit on file size (ulimit -f)";
	case EPIPE:
		return "keep the program that reads it running";
	case EINTR:
		return "it had stalled, so see that it is read to the end";
	default:
		return "choose another place with -o";
	}
}

static int write_parts(struct trace_writer *writer, struct iovec *parts, int count)
{
	while (count) {
		ssize_t written = writev(writer->fd, parts, count);

		if (written < 0 && errno == EAGAIN &&
		    poll(&(struct pollfd){ .fd = writer->fd, .events = POLLOUT }, 1, -1) > 0)
			continue;
		/* EINTR too: that is how the recorder gives up on an output that has stalled. */
		if (written < 0)
			return fail(errno, "cannot write to %s: %s; %s%s", writer->name,
				    strerror(errno), writer->advice ?: advice_for(errno),
				    writer->advice || !writer->size
					    ? ""
					    : ". What was written can be read");
		writer->size += written;
		for (; count && (size_t)written >= parts->iov_len; count--)
			written -= (ssize_t)parts++->iov_len;
		if (count) {
			parts->iov_base = (char *)parts->iov_base + written;
			parts->iov_len -= written;
		}
	}
	return 0;
}

static int write_chunk(void *context, const struct chunk *chunk)
{
	struct trace_header header = { .version = TRACE_VERSION, .size = sizeof(header) };
	struct trace_writer *writer = context;
	struct iovec parts[] = {
		{ &header, writer->size ? 0 : sizeof(header) },
		{ (void *)&chunk->header, sizeof(chunk->header) },
		{ (void *)chunk->payload, chunk->header.stored_size },
	};

	memcpy(header.magic, TRACE_MAGIC, sizeof(header.magic));
	if (!writer->error)
		writer->error = write_parts(writer, parts, ARRAY_SIZE(parts));
	return writer->error;
}

struct chunk_sink trace_writer__sink(struct trace_writer *writer)
{
	return (struct chunk_sink){ write_chunk, writer };
}
