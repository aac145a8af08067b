/* SPDX-License-Identifier: BSD-3-Clause */
/* Takes apart the line that the kernel or trace-cmd prints for an event. */
#pragma once

#include "import/transcript.h"

enum ftrace_line_kind {
	FTRACE_LINE_NONE,
	FTRACE_LINE_EVENT,
	FTRACE_LINE_TICKS,   /* an event whose time is a bare count */
	FTRACE_LINE_LATENCY, /* an event whose time counts from the first one */
};

struct ftrace_line {
	struct origin origin;
	const char *system; /* or NULL */
	char name[64];
	char *text;
};

/* Changes `text` and points into it, unless it returns FTRACE_LINE_NONE. */
enum ftrace_line_kind ftrace_line__parse(struct ftrace_line *line, char *text);
