/* SPDX-License-Identifier: BSD-3-Clause */
/* A file that says for what time spans have been exported, since dumps overlap. */
#pragma once

#include "timeline/observer.h"
#include "util/base.h"

struct bookmark {
	const char *path;
	int fd;	      /* locked, so that exports take turns; for the caller to close */
	s64 from, to; /* CLOCK_REALTIME, or 0 at first */
};

int bookmark__open(struct bookmark *bookmark, const char *path);
/* Takes in the range that was read. Of two that lie apart, it keeps the later. */
int bookmark__advance(struct bookmark *bookmark, const struct trace_summary *summary,
		      const struct filter *filter);
