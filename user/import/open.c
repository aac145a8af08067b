// SPDX-License-Identifier: BSD-3-Clause
#include "import/open.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "import/folder.h"
#include "import/ftrace_text.h"
#include "import/packed_input.h"
#include "import/perf_data.h"
#include "import/perf_script.h"
#include "import/trace_dat.h"
#include "store/sorter.h"
#include "store/writer.h"
#include "util/file.h"
#include "util/log.h"

#define START_SIZE (64 << 10)
/* How far gzip data may unpack: a trace is compressed already, and a text shrinks some 20 times. */
#define MAX_UNPACKED_TRACE(packed) ((1U << 20) + 16 * (packed))
#define MAX_UNPACKED_OTHER(packed) ((64U << 20) + 200 * (packed))

struct format {
	recognizer_fn *recognize;
	importer_fn *import; /* NULL for what the reader takes as it is */
};

static bool is_seatrace_file(const u8 *start, size_t size)
{
	return !memcmp(start, TRACE_MAGIC, MIN(size, strlen(TRACE_MAGIC)));
}

/* The first that fits is taken, so formats with a magic number come before texts. */
static const struct format formats[] = {
	{ is_seatrace_file, NULL },
	{ is_trace_dat, import_trace_dat },
	{ is_perf_data, import_perf_data },
	{ is_perf_script, import_perf_script },
	{ is_ftrace_text, import_ftrace_text },
};

static const struct format *recognize(const u8 *start, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (formats[i].recognize(start, size))
			return &formats[i];
	}
	return NULL;
}

static int not_a_trace(const char *name)
{
	return fail(
		EINVAL,
		"%s is not a seatrace trace, nor a recording of ftrace or perf; make one with 'seatrace record'",
		name);
}

static int copy_failure(const char *name, int error)
{
	return fail(error,
		    "cannot copy %s to a temporary file: %s; check TMPDIR and its free space", name,
		    strerror(error));
}

static int copy_unpacked(struct packed_input *in, int out, const char *name)
{
	const struct format *format = NULL;
	u64 total = 0;
	size_t got;
	int err;

	while ((got = packed_input__read(in))) {
		/* What is no trace may also have no end. */
		format = format ?: recognize(in->unpacked, got);
		if (!format && in->flaw)
			break;
		if (!format)
			return not_a_trace(name);
		total += got;
		if (total > (format->import ? MAX_UNPACKED_OTHER(in->taken)
					    : MAX_UNPACKED_TRACE(in->taken)))
			return fail(
				EFBIG,
				"%s unpacks to more than a recording of its size does, and is refused; if you trust it, unpack it with gunzip",
				name);
		err = write_fully(out, in->unpacked, got);
		if (err)
			return copy_failure(name, -err);
	}
	if (in->read_error)
		return fail(in->read_error, "cannot read %s: %s", name, strerror(in->read_error));
	if (in->flaw && !format)
		return fail(EINVAL, "cannot unpack %s: its gzip data is damaged; copy it again",
			    name);
	if (in->flaw)
		log_warning("%s: its gzip data is %s. What could be unpacked is used", name,
			    in->flaw);
	return 0;
}

/* Trades `fd` for that of a plain copy. Every format is read more than once, or out of order. */
static int unpack(int fd, const char *name)
{
	int copy = open_temporary_file(), err;
	struct packed_input in;

	packed_input__init(&in, fd);
	err = copy < 0 ? copy_failure(name, -copy) : copy_unpacked(&in, copy, name);
	packed_input__deinit(&in);
	close(fd);
	if (err)
		close_fd(&copy);
	return err ?: copy;
}

static bool needs_unpacking(int fd, const struct stat *status)
{
	u8 start[2];

	return !S_ISREG(status->st_mode) ||
	       (pread_fully(fd, start, 2, 0) == 2 && is_gzip(start, 2));
}

/* Returns the descriptor of a trace that has no name. */
static int convert(const char *path, const char *name, importer_fn *import,
		   struct clock_evidence *evidence)
{
	struct trace_writer writer = { .fd = open_temporary_file(),
				       .name = "a temporary file",
				       .advice = "check TMPDIR and its free space" };
	struct sorter *sorter = NULL;
	int err;

	if (writer.fd < 0)
		return fail(-writer.fd, "cannot make a temporary file to read %s: %s; %s", name,
			    strerror(-writer.fd), writer.advice);
	err = sorter__new(&sorter);
	err = err ?: import(path, name, sorter__sink(sorter), evidence);
	err = err ?: sorter__write(sorter, trace_writer__sink(&writer));
	sorter__free(sorter);
	if (err)
		close_fd(&writer.fd);
	return err ?: writer.fd;
}

/* Trades `fd` for that of a trace. `path` is NULL for a file that has none. */
static int convert_file(int fd, const char *path, const char *name, struct clock_evidence *evidence)
{
	u8 start[START_SIZE];
	ssize_t got = pread_fully(fd, start, sizeof(start), 0);
	const struct format *format = got < 0 ? NULL : recognize(start, got);
	int trace;

	if (format && !format->import) {
		evidence->clock = CLOCK_NAME_MONOTONIC;
		return fd;
	}
	if (got < 0) {
		trace = fail((int)-got, "cannot read %s: %s", name, strerror((int)-got));
	} else if (!format) {
		trace = not_a_trace(name);
	} else {
		char own_path[32];

		/* Importers take paths, because libtracecmd does. */
		snprintf(own_path, sizeof(own_path), "/proc/self/fd/%d", fd);
		lseek(fd, 0, SEEK_SET);
		trace = convert(path ?: own_path, name, format->import, evidence);
	}
	close(fd);
	return trace;
}

static int import_monotonic_folder(const char *path, const char *name, struct chunk_sink sink,
				   struct clock_evidence *evidence)
{
	evidence->clock = CLOCK_NAME_MONOTONIC;
	return import_folder(path, sink);
}

static int open_trace_file(const char *path, const char *name, struct clock_evidence *evidence)
{
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	struct stat status;

	if (fd < 0)
		return fail(errno, "cannot open %s: %s; %s", name, strerror(errno),
			    errno == EACCES ? "a trace belongs to the user who recorded it"
					    : "name a trace, or make one with 'seatrace record'");
	if (fstat(fd, &status) || isatty(fd) || S_ISDIR(status.st_mode)) {
		bool is_folder = path && !isatty(fd);

		close(fd);
		return is_folder ? convert(path, name, import_monotonic_folder, evidence)
				 : not_a_trace(name);
	}
	if (needs_unpacking(fd, &status)) {
		fd = unpack(fd, name);
		path = NULL;
	}
	return fd < 0 ? fd : convert_file(fd, path, name, evidence);
}

int open_with_evidence(const char *path, struct trace_reader **reader,
		       struct clock_evidence *evidence)
{
	bool is_stdin = !strcmp(path, "-");
	const char *name = is_stdin ? "standard input" : path;
	struct clock_evidence unwanted = {};
	int fd = open_trace_file(is_stdin ? NULL : path, name, evidence ?: &unwanted);

	vec_free(&unwanted.marks);
	return fd < 0 ? fd : trace_reader__open_fd(fd, name, reader);
}
