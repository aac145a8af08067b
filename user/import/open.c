// SPDX-License-Identifier: BSD-3-Clause
#include "import/open.h"

#include <sys/stat.h>

#include "import/folder.h"
#include "store/sorter.h"
#include "store/writer.h"
#include "util/file.h"
#include "util/log.h"

typedef int importer(const char *path, struct chunk_sink sink);

/* NULL for what needs none, or is nothing that we know; the reader then says which. */
static importer *find_importer(const char *path)
{
	struct stat status;

	if (!strcmp(path, "-") || stat(path, &status))
		return NULL;
	return S_ISDIR(status.st_mode) ? import_folder : NULL;
}

/* Returns the descriptor of a trace that has no name. */
static int convert(const char *path, importer *import)
{
	struct trace_writer writer = { .fd = open_temporary_file(),
				       .name = "a temporary file",
				       .advice = "check TMPDIR and its free space" };
	struct sorter *sorter = NULL;
	int err;

	if (writer.fd < 0)
		return fail(-writer.fd, "cannot make a temporary file to read %s: %s; %s", path,
			    strerror(-writer.fd), writer.advice);
	err = sorter__new(&sorter);
	err = err ?: import(path, sorter__sink(sorter));
	err = err ?: sorter__write(sorter, trace_writer__sink(&writer));
	sorter__free(sorter);
	if (err)
		close_fd(&writer.fd);
	return err ?: writer.fd;
}

int open_as_trace(const char *path, struct trace_reader **reader)
{
	importer *import = find_importer(path);
	int fd;

	if (!import)
		return trace_reader__open(path, reader);
	fd = convert(path, import);
	return fd < 0 ? fd : trace_reader__open_fd(fd, path, reader);
}
