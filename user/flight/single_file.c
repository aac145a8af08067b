// SPDX-License-Identifier: BSD-3-Clause
#include "flight/single_file.h"

#include "flight/destination.h"
#include "util/log.h"

struct single_file {
	struct destination destination;
	struct trace_writer writer;
};

int open_trace_writer(struct trace_writer *writer, struct trace_files *files)
{
	*writer = (struct trace_writer){ .fd = trace_files__create(files), .name = files->name };
	return MIN(writer->fd, 0);
}

int close_trace_writer(struct trace_writer *writer)
{
	int fd = writer->fd;

	writer->fd = -1;
	if (fd >= 0 && close(fd) && !writer->error)
		return fail(errno, "cannot write to %s: %s", writer->name, strerror(errno));
	return writer->error;
}

static int write_chunk(void *context, const struct chunk *chunk)
{
	struct single_file *file = context;
	struct chunk_sink sink = trace_writer__sink(&file->writer);
	int err = chunk_sink__write(&sink, chunk);

	destination__set_size(&file->destination, file->writer.size);
	if (destination__take_request(&file->destination, INT64_MAX))
		log_warning("SIGUSR2 does nothing without --flight or --rotate");
	return err;
}

static int close_file(struct destination *destination, u64 *size)
{
	struct single_file *file = container_of(destination, struct single_file, destination);
	int err = close_trace_writer(&file->writer);

	*size = file->writer.size;
	free(file);
	return err;
}

int single_file__new(struct trace_files *files, struct destination **result)
{
	struct single_file *file = xmalloc(sizeof(*file));

	file->destination = (struct destination){ .write = write_chunk, .close = close_file };
	*result = &file->destination;
	return open_trace_writer(&file->writer, files);
}
