/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds how two clocks relate, from markers that were each written a little after their reading. */
#pragma once

#include "merge/time_map.h"

#define ERROR_UNKNOWN (-1)

struct sync_mark {
	s64 time;    /* on the recording's clock */
	s64 reading; /* on the wanted one */
};

struct fit {
	s64 error;	/* from the first marker to the last, or ERROR_UNKNOWN */
	size_t marks;	/* that were there */
	size_t late;	/* bursts of them that were set aside */
	bool has_drift; /* they lie far enough apart to tell it */
};

/* Sorts the marks, of which there must be one or more. */
struct fit fit_marks(struct sync_mark *marks, size_t count, s64 resolution, struct time_map *map);
