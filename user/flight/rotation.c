// SPDX-License-Identifier: BSD-3-Clause
/* Writes FILE, and whenever that is full makes it FILE.N and begins another. */
#include "flight/destination.h"
#include "flight/past.h"
#include "flight/single_file.h"
#include "store/builder.h"
#include "util/log.h"

struct rotation {
	struct destination destination;
	const struct destination_options *options;
	struct trace_files *files;
	struct trace_writer writer;
	struct rounds rounds;
	struct past *past;
	u64 opening_bytes; /* of the present part: what it repeats of the past */
	s64 end;	   /* of its latest round */
	bool is_due;	   /* to be closed before the next round */
	u64 parts;
};

static int begin_part(struct rotation *rotation)
{
	int err = past__write(rotation->past, (const char *[]){ NULL },
			      trace_writer__sink(&rotation->writer));

	rotation->opening_bytes = rotation->writer.size;
	return err;
}

static int rotate(struct rotation *rotation)
{
	struct chunk_sink sink = trace_writer__sink(&rotation->writer);
	struct trace_files *files = rotation->files;
	int err = write_end_chunk(&sink, rotation->end);

	rotation->parts++;
	err = err ?: close_trace_writer(&rotation->writer);
	err = err ?: trace_files__number(files, files->place.name);
	err = err ?: open_trace_writer(&rotation->writer, files);
	if (err)
		return err;
	destination__set_counts(&rotation->destination, (struct dump_counts){ rotation->parts });
	err = begin_part(rotation);
	/* It holds nothing new, and may be too short to open. */
	if (err)
		trace_files__remove(files, files->place.name);
	return err;
}

/* At least half of the size goes to new events, however much a part has to repeat. */
static bool would_overflow(const struct rotation *rotation, const struct round *round)
{
	u64 limit = rotation->options->rotate_bytes;

	return rotation->writer.size > rotation->opening_bytes &&
	       rotation->writer.size + round->list.bytes + sizeof(struct chunk_header) >
		       MAX(limit, rotation->opening_bytes + limit / 2);
}

static int take_round(void *context, struct round *round)
{
	struct rotation *rotation = context;
	struct chunk_sink sink = trace_writer__sink(&rotation->writer);
	int err = 0;

	if (!round->is_last && !rotation->files->is_tentative &&
	    (rotation->is_due || would_overflow(rotation, round)))
		err = rotate(rotation);
	err = err ?: chunk_list__write(&round->list, &sink);
	past__add(rotation->past, round);
	rotation->end = MAX(rotation->end, round->end);
	rotation->is_due = destination__take_request(&rotation->destination, round->complete_until);
	destination__set_size(&rotation->destination, rotation->writer.size);
	round__release(round);
	return err;
}

static int write_chunk(void *context, const struct chunk *chunk)
{
	struct rotation *rotation = context;

	if (chunk->header.kind != CHUNK_HOST)
		return rounds__add(&rotation->rounds, chunk);
	past__set_host(rotation->past, chunk);
	return begin_part(rotation);
}

static int close_rotation(struct destination *destination, u64 *size)
{
	struct rotation *rotation = container_of(destination, struct rotation, destination);
	int flush_err = rounds__flush(&rotation->rounds);
	int err = close_trace_writer(&rotation->writer) ?: flush_err;

	if (rotation->parts && rotation->files->number)
		log_note("earlier parts: %" PRIu64 ", of which the latest is %s.%" PRIu64,
			 rotation->parts, rotation->files->path, rotation->files->number);
	*size = rotation->writer.size;
	rounds__deinit(&rotation->rounds);
	past__free(rotation->past);
	free(rotation);
	return err;
}

int rotation__new(const struct destination_options *options, struct trace_files *files,
		  struct destination **result)
{
	struct rotation *rotation = xmalloc(sizeof(*rotation));

	*rotation = (struct rotation){
		.destination = { .write = write_chunk, .close = close_rotation },
		.options = options,
		.files = files,
		.rounds = { .take = take_round, .context = rotation },
		.past = past__new(),
	};
	*result = &rotation->destination;
	return open_trace_writer(&rotation->writer, files);
}
