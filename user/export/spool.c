// SPDX-License-Identifier: BSD-3-Clause
#include "export/spool.h"

#include <fcntl.h>

#include "util/file.h"
#include "util/log.h"

int spool__fail(int code)
{
	return fail(code, "cannot use a temporary file in %s: %s; set TMPDIR to a folder with room",
		    temporary_folder(), strerror(code));
}

int spool__create(char **path)
{
	int fd;

	*path = xasprintf("%s/seatrace-export-XXXXXX", temporary_folder());
	fd = mkostemp(*path, O_CLOEXEC);
	if (fd < 0) {
		fd = spool__fail(errno);
		free(*path);
		*path = NULL;
	}
	return fd;
}

int spool__copy(int fd, struct output *out, escape_fn *escape)
{
	char block[16 << 10];
	ssize_t size = 0;

	for (off_t at = 0; !out->error && (size = pread(fd, block, sizeof(block), at)) > 0;
	     at += size) {
		if (escape)
			output__escaped(out, escape, block, size);
		else
			output__write(out, block, size);
	}
	return size < 0 ? spool__fail(errno) : 0;
}
