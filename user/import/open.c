// SPDX-License-Identifier: BSD-3-Clause
#include "import/open.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "import/chrome_json.h"
#include "import/folder.h"
#include "import/foreign.h"
#include "import/ftrace_text.h"
#include "import/packed_input.h"
#include "import/perf_data.h"
#include "import/perf_script.h"
#include "import/seapi_folder.h"
#include "import/trace_dat.h"
#include "store/sorter.h"
#include "store/writer.h"
#include "util/file.h"
#include "util/log.h"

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
	{ is_json, import_chrome_json },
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

static enum content content_of(const u8 *start, size_t size)
{
	const struct format *format = recognize(start, size);

	if (!format)
		return CONTENT_UNKNOWN;
	if (format->recognize == is_json && !memmem(start, size, "\"ph\"", 4))
		return CONTENT_ANY_JSON;
	return format->import ? CONTENT_OTHER_RECORDING : CONTENT_TRACE;
}

/* Every format is read more than once, or out of order, so it must be in a plain file. */
static bool needs_unpacking(int fd, const struct stat *status)
{
	u8 start[START_SIZE];
	ssize_t got;

	if (!S_ISREG(status->st_mode))
		return true;
	got = pread_fully(fd, start, sizeof(start), 0);
	return got >= 0 && !recognize(start, got);
}

/* A trace without its last chunk reads as incomplete. */
static int write_all_but_end(void *sink, const struct chunk *chunk)
{
	return chunk->header.kind == CHUNK_END ? 0 : chunk_sink__write(sink, chunk);
}

/* Returns the descriptor of a trace that has no name. */
static int convert(const char *path, const char *name, importer_fn *import, bool is_cut,
		   struct clock_evidence *evidence)
{
	struct trace_writer writer = { .fd = open_temporary_file(),
				       .name = "a temporary file",
				       .advice = "check TMPDIR and its free space" };
	struct chunk_sink whole = trace_writer__sink(&writer);
	struct chunk_sink cut = { .write = write_all_but_end, .context = &whole };
	struct sorter *sorter = NULL;
	int err;

	if (writer.fd < 0)
		return fail(-writer.fd, "cannot make a temporary file to read %s: %s; %s", name,
			    strerror(-writer.fd), writer.advice);
	err = sorter__new(&sorter);
	err = err ?: import(path, name, sorter__sink(sorter), evidence);
	err = err ?: sorter__write(sorter, is_cut ? cut : whole);
	sorter__free(sorter);
	if (err)
		close_fd(&writer.fd);
	return err ?: writer.fd;
}

/* Trades `fd` for that of a trace. `path` is NULL for a file that has none. */
static int convert_file(int fd, const char *path, const char *name, bool is_cut,
			struct clock_evidence *evidence)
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
		trace = refuse_foreign_file(name, start, got);
	} else {
		char own_path[32];

		/* Importers take paths, because libtracecmd does. */
		snprintf(own_path, sizeof(own_path), "/proc/self/fd/%d", fd);
		lseek(fd, 0, SEEK_SET);
		trace = convert(path ?: own_path, name, format->import, is_cut, evidence);
	}
	close(fd);
	return trace;
}

static int import_any_folder(const char *path, const char *name, struct chunk_sink sink,
			     struct clock_evidence *evidence)
{
	if (is_seapi_folder(path))
		return import_seapi_folder(path, name, sink, evidence);
	evidence->clock = CLOCK_NAME_MONOTONIC;
	return import_folder(path, sink);
}

static int open_trace_file(const char *path, const char *name, struct clock_evidence *evidence)
{
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	bool is_cut = false;
	struct stat status;

	if (fd < 0)
		return fail(errno, "cannot open %s: %s; %s", name, strerror(errno),
			    errno == EACCES ? "a trace belongs to the user who recorded it"
					    : "name a trace, or make one with 'seatrace record'");
	if (fstat(fd, &status) || isatty(fd) || S_ISDIR(status.st_mode)) {
		bool is_folder = path && !isatty(fd);

		close(fd);
		return is_folder ? convert(path, name, import_any_folder, false, evidence)
				 : refuse_foreign_file(name, (const u8 *)"", 0);
	}
	if (needs_unpacking(fd, &status)) {
		int copy = unpack_input(fd, name, content_of, &is_cut);

		close(fd);
		fd = copy;
		path = NULL;
	}
	return fd < 0 ? fd : convert_file(fd, path, name, is_cut, evidence);
}

int open_with_evidence(const char *path, struct trace_reader **reader,
		       struct clock_evidence *evidence)
{
	bool is_stdin = !strcmp(path, "-");
	const char *name = is_stdin ? "standard input" : path;
	struct clock_evidence unwanted = { .is_unwanted = true };
	int fd = open_trace_file(is_stdin ? NULL : path, name, evidence ?: &unwanted);

	vec_free(&unwanted.marks);
	return fd < 0 ? fd : trace_reader__open_fd(fd, name, reader);
}
