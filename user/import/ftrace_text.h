/* SPDX-License-Identifier: BSD-3-Clause */
/* Imports ftrace's text: `trace`, `trace_pipe`, `trace-cmd report`, and systrace's pages. */
#pragma once

#include "import/transcript.h"

recognizer_fn is_ftrace_text;
importer_fn import_ftrace_text;

/*
 * Reads a whole stream, which messages call `name`. Returns a negative errno, 1 if events had to be
 * left out, or 0.
 */
int read_ftrace_text(FILE *stream, const char *name, struct transcript *transcript);
