// SPDX-License-Identifier: BSD-3-Clause
/* A folder of Intel SEAPI's. The input is its .sea files, with "NEXT" between them. */
#include <fcntl.h>
#include <sys/stat.h>

#include "tests/fuzz/driver.h"
#include "util/file.h"

#define SEPARATOR "NEXT"

static const char *const names[] = {
	"app/7-0.sea", "app/7-1.sea", "app/7!cut-0.sea", "io/7.sea",
	"io/8.sea",    "1.str",	      "-1,-1.tid",	 "process.dct"
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *path = xasprintf("%s/seatrace-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	const u8 *at = data, *end = data + size;
	int folder;

	folder = mkdtemp(path) ? open(path, O_PATH | O_CLOEXEC) : -1;
	if (mkdirat(folder, "app", 0700) || mkdirat(folder, "io", 0700))
		abort();
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const u8 *next = memmem(at, end - at, SEPARATOR, strlen(SEPARATOR)) ?: end;
		int fd = openat(folder, names[i], O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

		if (write_fully(fd, at, next - at))
			abort();
		close(fd);
		at = next == end ? end : next + strlen(SEPARATOR);
	}
	read_somehow(path, data, size);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		unlinkat(folder, names[i], 0);
	unlinkat(folder, "app", AT_REMOVEDIR);
	unlinkat(folder, "io", AT_REMOVEDIR);
	close(folder);
	rmdir(path);
	free(path);
	return 0;
}
