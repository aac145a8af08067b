// SPDX-License-Identifier: BSD-3-Clause
#include "store/sorter.h"

#include "store/builder.h"
#include "util/file.h"
#include "util/log.h"

/* A reader holds all that comes between two promises. */
#define BYTES_PER_PROMISE (1U << 20)
/* A reader may put a counter reading on a slightly different line than we do. */
#define PROMISE_MARGIN ((u64)NS_PER_MS)

/* All that stays in memory of a chunk. */
struct place {
	u64 start;
	u64 first_tick;
	off_t offset;
};

typedef VEC(struct place) place_vec;
typedef VEC(struct clock_point) point_vec;

struct sorter {
	int fd;
	int error; /* the first failure, which is reported once and returned ever after */
	off_t size;
	place_vec hosts, definitions, events;
	point_vec points;
	u64 latest;
	bool has_end;
	VEC(u64) payload;
};

static int file_failure(int error)
{
	return fail(
		error,
		"cannot sort the trace in a temporary file: %s; check TMPDIR and its free space",
		strerror(error));
}

int sorter__new(struct sorter **sorter)
{
	int fd = open_temporary_file();

	if (fd < 0)
		return file_failure(-fd);
	*sorter = xcalloc(1, sizeof(**sorter));
	(*sorter)->fd = fd;
	return 0;
}

void sorter__free(struct sorter *sorter)
{
	if (!sorter)
		return;
	close_fd(&sorter->fd);
	vec_free(&sorter->hosts);
	vec_free(&sorter->definitions);
	vec_free(&sorter->events);
	vec_free(&sorter->points);
	vec_free(&sorter->payload);
	free(sorter);
}

static int keep(struct sorter *sorter, place_vec *places, const struct chunk *chunk)
{
	const struct chunk_header *header = &chunk->header;
	int err = write_fully(sorter->fd, header, sizeof(*header));

	err = err ?: write_fully(sorter->fd, chunk->payload, header->stored_size);
	if (err)
		return sorter->error = file_failure(-err);
	vec_push(places, (struct place){ header->first_ns, header->first_tick, sorter->size });
	sorter->size += (off_t)(sizeof(*header) + header->stored_size);
	return 0;
}

static int take_chunk(void *context, const struct chunk *chunk)
{
	const struct chunk_header *header = &chunk->header;
	struct sorter *sorter = context;

	if (sorter->error)
		return sorter->error;
	if (header->kind != CHUNK_CLOCK)
		sorter->latest = MAX(sorter->latest, header->last_ns);
	switch (header->kind) {
	case CHUNK_HOST:
		return keep(sorter, &sorter->hosts, chunk);
	case CHUNK_EVENTS:
		return keep(sorter, &sorter->events, chunk);
	case CHUNK_CLOCK:
		if (header->stored_size >= sizeof(struct clock_point))
			vec_append(&sorter->points, chunk->payload, 1);
		return 0;
	case CHUNK_END:
		sorter->has_end = true;
		return 0;
	default:
		return keep(sorter, &sorter->definitions, chunk);
	}
}

struct chunk_sink sorter__sink(struct sorter *sorter)
{
	return (struct chunk_sink){ take_chunk, sorter };
}

static int compare_points(const void *left, const void *right)
{
	const struct clock_point *a = left, *b = right;

	return COMPARE(a->monotonic, b->monotonic) ?: COMPARE(a->counter, b->counter);
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->offset, b->offset);
}

/* Along the line through the two points around the reading, or the nearest two. */
static u64 time_of_tick(const point_vec *points, u64 tick)
{
	const struct clock_point *low = points->items, *high = low + points->count - 1;
	double time;

	while (high - low > 1) {
		const struct clock_point *middle = low + (high - low) / 2;

		*(middle->counter <= tick ? &low : &high) = middle;
	}
	time = (double)(s64)(tick - low->counter);
	if (high->counter > low->counter)
		time *= (double)(high->monotonic - low->monotonic) /
			(double)(high->counter - low->counter);
	time += (double)low->monotonic;
	return (u64)CLAMP(time, 0, 0x1p63);
}

static void sort(struct sorter *sorter)
{
	vec_sort(&sorter->points, compare_points);
	vec_for_each(place, &sorter->events) {
		if (place->first_tick && sorter->points.count) {
			u64 time = time_of_tick(&sorter->points, place->first_tick);

			place->start = MIN(place->start, time);
		}
	}
	vec_sort(&sorter->hosts, compare_places);
	vec_sort(&sorter->events, compare_places);
}

static int read_exactly(const struct sorter *sorter, void *data, size_t size, off_t offset)
{
	ssize_t got = pread_fully(sorter->fd, data, size, offset);

	return got == (ssize_t)size ? 0 : file_failure(got < 0 ? (int)-got : EIO);
}

static int fetch(struct sorter *sorter, const struct place *place, struct chunk *chunk)
{
	struct chunk_header *header = &chunk->header;
	int err = read_exactly(sorter, header, sizeof(*header), place->offset);

	if (err)
		return err;
	vec_reserve(&sorter->payload, WORDS_FOR(header->stored_size) + 1);
	chunk->payload = sorter->payload.items;
	return read_exactly(sorter, sorter->payload.items, header->stored_size,
			    place->offset + (off_t)sizeof(*header));
}

static int write_as_they_are(struct sorter *sorter, const place_vec *places, struct chunk_sink out)
{
	struct chunk chunk;
	int err = 0;

	vec_for_each(place, places)
		err = err ?: fetch(sorter, place, &chunk) ?: chunk_sink__write(&out, &chunk);
	return err;
}

/* How far the clock chunks have got. */
struct clock_writer {
	struct chunk_sink out;
	const point_vec *points;
	size_t written;
	u64 unpromised_bytes;
};

/* Writes the points up to the first one after `time`, and always two, which make a slope. */
static int write_points(struct clock_writer *clocks, u64 time, u64 promise)
{
	const struct clock_point *points = clocks->points->items;
	int err = 0;

	while (!err && clocks->written < clocks->points->count &&
	       (clocks->written < 2 || points[clocks->written - 1].monotonic <= time)) {
		err = write_clock_chunk(&clocks->out, &points[clocks->written++], promise);
		clocks->unpromised_bytes = 0;
	}
	return err;
}

/* Only a clock chunk carries a promise. Readers ignore a point that they have had. */
static int renew_promise(struct clock_writer *clocks, u64 promise)
{
	struct clock_point point = { .monotonic = promise };

	if (clocks->unpromised_bytes < BYTES_PER_PROMISE)
		return 0;
	clocks->unpromised_bytes = 0;
	if (clocks->written)
		point = clocks->points->items[clocks->written - 1];
	else /* with no points, a reader takes all clocks to be one */
		point.counter = point.raw = point.boot = point.real = promise;
	return write_clock_chunk(&clocks->out, &point, promise);
}

static int write_events(struct sorter *sorter, struct chunk_sink out)
{
	struct clock_writer clocks = { .out = out, .points = &sorter->points };
	struct chunk chunk;
	int err;

	vec_for_each(place, &sorter->events) {
		u64 promise = MAX(place->start, PROMISE_MARGIN) - PROMISE_MARGIN;

		/* A reader converts all of a chunk's times when it comes to the first. */
		err = fetch(sorter, place, &chunk);
		err = err ?: write_points(&clocks, chunk.header.last_ns, promise);
		err = err ?: renew_promise(&clocks, promise);
		err = err ?: chunk_sink__write(&out, &chunk);
		if (err)
			return err;
		clocks.unpromised_bytes += sizeof(chunk.header) + chunk.header.stored_size;
	}
	return write_points(&clocks, UINT64_MAX, sorter->latest);
}

int sorter__write(struct sorter *sorter, struct chunk_sink out)
{
	int err = sorter->error;

	sort(sorter);
	err = err ?: write_as_they_are(sorter, &sorter->hosts, out);
	err = err ?: write_as_they_are(sorter, &sorter->definitions, out);
	err = err ?: write_events(sorter, out);
	return err ?: sorter->has_end ? write_end_chunk(&out, sorter->latest) : 0;
}
