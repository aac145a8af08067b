// SPDX-License-Identifier: BSD-3-Clause
#include "record/session/time_sync.h"

#include <stdlib.h>

#include "wire/time_sync.h"

/* The file is opened anew each time: while it is open, its instance cannot be removed. */
void time_sync__write(void)
{
	struct stat status;
	int fd = trace_marker__open(secure_getenv(TRACE_MARKER_VARIABLE) ?: "", &status);
	char line[TIME_SYNC_LINE_SIZE];

	if (fd < 0)
		return;
	for (int i = 0; i < TIME_SYNC_LINES; i++)
		if (write(fd, line, time_sync__format(line, i)) < 0)
			break;
	close(fd);
}
