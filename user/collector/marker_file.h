/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel's trace_marker, or the file that SEATRACE_TRACE_MARKER names. errno is left alone. */
#pragma once

#include "collector/gate.h"

/* Opens nothing. An empty path stands for the machine's own file. */
void marker_file__choose(const char *given);
/* Opens the file for marker_file__write(), and returns whether it could. */
bool marker_file__hold(void);
/* Returns false if the line was not taken, as while tracing is off. */
bool marker_file__write(const char *line, size_t length);
/* Writes the time-sync lines. It needs no held file, and leaves none open. */
void marker_file__sync_time(void);
