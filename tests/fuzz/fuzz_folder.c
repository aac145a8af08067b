// SPDX-License-Identifier: BSD-3-Clause
/*
 * A process's INTEL_SEA_SAVE_TO folder. The input is its files, each as a line "NAME SIZE STORED"
 * and then STORED bytes. The rest of the file's size is zeros.
 */
#include <fcntl.h>
#include <ftw.h>

#include "tests/fuzz/driver.h"
#include "util/file.h"

#define MAX_FILE_SIZE (1U << 20)

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static void unpack(const char *folder, const u8 *at, const u8 *end)
{
	const u8 *newline;

	while (at < end && (newline = memchr(at, '\n', end - at))) {
		char *line = strndup((const char *)at, newline - at), name[32], *path;
		size_t size = 0, stored = 0;
		int fields = sscanf(line, "%31[0-9a-z.] %7zu %7zu", name, &size, &stored), fd;

		free(line);
		at = newline + 1;
		if (fields < 3)
			continue;
		stored = MIN(stored, (size_t)(end - at));
		path = xasprintf("%s/%s", folder, name);
		fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
		if (fd >= 0 &&
		    (write_fully(fd, at, stored) || ftruncate(fd, MIN(size, MAX_FILE_SIZE))))
			abort();
		close_fd(&fd);
		free(path);
		at += stored;
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *folder = xasprintf("%s/seatrace-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");

	if (!mkdtemp(folder))
		abort();
	unpack(folder, data, data + size);
	read_somehow(folder, data, size);
	nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
	free(folder);
	return 0;
}
