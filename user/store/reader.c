// SPDX-License-Identifier: BSD-3-Clause
#include "store/reader.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "util/file.h"
#include "util/log.h"
#include "util/units.h"
#include "wire/record.h"

#define SCAN_STEP 16384
/* Damaged chunks can overlap, and each is read in vain. Real damage stays far below this. */
#define MAX_WASTE(file_size) ((u64)4 * ((file_size) + CHUNK_MAX_SIZE))

struct trace_reader {
	int fd;
	char *name;
	off_t first_chunk;
	off_t position;
	off_t end; /* as it was when opened, so that every pass sees the same chunks */
	VEC(u64) payload;
	u64 damaged_bytes;
	u64 wasted_bytes;
	bool saw_end;
	bool has_warned;
};

bool is_trace_file(int folder, const char *path, int flags)
{
	char magic[sizeof(TRACE_MAGIC)] = "";
	struct stat file;
	int fd;

	/* Opening a device or a FIFO can have effects. */
	if (fstatat(folder, path, &file, flags) || !S_ISREG(file.st_mode))
		return false;
	fd = openat(folder, path,
		    O_RDONLY | O_NONBLOCK | O_CLOEXEC |
			    (flags & AT_SYMLINK_NOFOLLOW ? O_NOFOLLOW : 0));
	if (fd >= 0)
		pread_fully(fd, magic, sizeof(magic) - 1, 0);
	close_fd(&fd);
	return !strcmp(magic, TRACE_MAGIC);
}

static int read_failure(const struct trace_reader *reader, int error)
{
	return fail(error, "cannot read %s: %s", reader->name, strerror(error));
}

int trace_reader__refuse(const struct trace_reader *reader, const char *what)
{
	return fail(
		EFBIG,
		"%s has more %s than a recording of its size can, and is refused; record it again, or ask its sender to",
		reader->name, what);
}

static int read_trace_header(struct trace_reader *reader, off_t start)
{
	struct trace_header header = {};
	ssize_t got = pread_fully(reader->fd, &header, sizeof(header), start);

	if (got < 0)
		return read_failure(reader, (int)-got);
	if (!got)
		return fail(EINVAL, "%s is empty; make a trace with 'seatrace record'",
			    reader->name);
	if (got < (ssize_t)sizeof(header) || memcmp(header.magic, TRACE_MAGIC, 8) != 0 ||
	    !header.version || header.size < sizeof(header))
		return fail(EINVAL, "%s is not a seatrace trace; make one with 'seatrace record'",
			    reader->name);
	if (header.version > TRACE_VERSION)
		return fail(
			ENOTSUP,
			"%s has format version %u, and this seatrace reads up to version %d; use a newer seatrace",
			reader->name, header.version, TRACE_VERSION);
	reader->first_chunk = reader->position = start + header.size;
	return 0;
}

int trace_reader__open_fd(int fd, const char *name, struct trace_reader **reader)
{
	struct trace_reader *opened = xcalloc(1, sizeof(*opened));
	int err;

	opened->fd = fd;
	opened->name = xstrdup(name);
	opened->end = lseek(fd, 0, SEEK_END);
	err = opened->end < 0 ? read_failure(opened, errno) : read_trace_header(opened, 0);
	if (err) {
		trace_reader__close(opened);
		return err;
	}
	*reader = opened;
	return 0;
}

void trace_reader__close(struct trace_reader *reader)
{
	if (!reader)
		return;
	close_fd(&reader->fd);
	vec_free(&reader->payload);
	free(reader->name);
	free(reader);
}

/* Moves from a damaged place to the next valid chunk header, or to the end. */
static int resynchronize(struct trace_reader *reader)
{
	u8 window[SCAN_STEP + sizeof(struct chunk_header)];
	struct chunk_header header;
	off_t found = reader->end;

	for (off_t at = reader->position + 1; at < reader->end && found == reader->end;
	     at += SCAN_STEP) {
		ssize_t got = pread_fully(reader->fd, window, sizeof(window), at);

		if (got < 0)
			return read_failure(reader, (int)-got);
		for (ssize_t i = 0; i + (ssize_t)sizeof(header) <= got; i++) {
			if (window[i] != (u8)CHUNK_MAGIC)
				continue;
			memcpy(&header, window + i, sizeof(header));
			if (chunk_header__is_valid(&header)) {
				found = MIN(at + i, reader->end);
				break;
			}
		}
	}
	reader->damaged_bytes += found - reader->position;
	reader->position = found;
	return 0;
}

/* Whether a chunk, or the end of the file, is at `offset`. */
static bool is_boundary(const struct trace_reader *reader, off_t offset)
{
	struct chunk_header header;

	return offset + (off_t)sizeof(header) > reader->end ||
	       (pread_fully(reader->fd, &header, sizeof(header), offset) == sizeof(header) &&
		chunk_header__is_valid(&header));
}

/* Returns 1 with a whole chunk, or 0 if this one is damaged. */
static int read_payload(struct trace_reader *reader, struct chunk *chunk)
{
	size_t size = chunk->header.stored_size;
	ssize_t got;

	vec_reserve(&reader->payload, WORDS_FOR(size) + 1);
	got = pread_fully(reader->fd, reader->payload.items, size,
			  reader->position + (off_t)sizeof(chunk->header));
	if (got < 0)
		return read_failure(reader, (int)-got);
	chunk->payload = reader->payload.items;
	if ((size_t)got == size && chunk__payload_is_valid(chunk))
		return size >= least_stored_size(chunk->header.size)
			       ? 1
			       : trace_reader__refuse(reader, "compressed data");
	reader->wasted_bytes += size;
	if (reader->wasted_bytes > MAX_WASTE(reader->end))
		return trace_reader__refuse(reader, "damaged chunks");
	return 0;
}

int trace_reader__next(struct trace_reader *reader, u32 kinds, struct chunk *chunk)
{
	struct chunk_header *header = &chunk->header;
	int result = 0;

	while (!result && reader->position + (off_t)sizeof(*header) <= reader->end) {
		ssize_t got = pread_fully(reader->fd, header, sizeof(*header), reader->position);
		bool is_wanted;
		off_t next;

		if (got < 0)
			return read_failure(reader, (int)-got);
		if (got != sizeof(*header) || !chunk_header__is_valid(header)) {
			result = resynchronize(reader);
			continue;
		}
		next = reader->position + got + header->stored_size;
		is_wanted = header->kind < 32 && kinds & CHUNK_KIND_BIT(header->kind);
		if (is_wanted && next <= reader->end)
			result = read_payload(reader, chunk);
		if (result > 0) {
			reader->saw_end = header->kind == CHUNK_END;
		} else if (!result &&
			   (is_wanted || next > reader->end || !is_boundary(reader, next))) {
			/*
			 * Bytes may be missing from this chunk, and the next one start within it.
			 */
			result = resynchronize(reader);
			continue;
		}
		reader->position = next;
	}
	return result;
}

void trace_reader__rewind(struct trace_reader *reader)
{
	reader->position = reader->first_chunk;
	reader->damaged_bytes = reader->wasted_bytes = 0;
}

bool trace_reader__is_complete(const struct trace_reader *reader)
{
	return reader->saw_end && !reader->damaged_bytes;
}

void trace_reader__warn_if_incomplete(struct trace_reader *reader)
{
	if (reader->has_warned || trace_reader__is_complete(reader))
		return;
	reader->has_warned = true;
	if (reader->saw_end)
		log_warning("%s is damaged: %s could not be read. Every whole chunk is used",
			    reader->name, format_size(reader->damaged_bytes).text);
	else
		log_warning(
			"%s is incomplete: it is still being recorded, its recorder was killed, or it was cut off. Every whole chunk is used",
			reader->name);
}

u64 trace_reader__size(const struct trace_reader *reader)
{
	return reader->end;
}

s64 trace_real_start(struct trace_reader *reader)
{
	struct clock_point point = {};
	struct chunk chunk;
	u64 start = 0, real;

	trace_reader__rewind(reader);
	if (trace_reader__next(reader, ALL_CHUNK_KINDS, &chunk) > 0)
		start = chunk.header.first_ns;
	if (trace_reader__next(reader, CHUNK_KIND_BIT(CHUNK_CLOCK), &chunk) > 0 &&
	    chunk.header.stored_size >= sizeof(point))
		memcpy(&point, chunk.payload, sizeof(point));
	trace_reader__rewind(reader);
	real = start + point.real - point.monotonic;
	return point.real != point.monotonic && real < INT64_MAX / 2 ? (s64)real : 0;
}
