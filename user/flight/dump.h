/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes the flight buffer out, on a thread of its own so that a slow disk loses no event. */
#pragma once

#include "flight/past.h"
#include "record/session/trace_file.h"

struct dump;

/*
 * Of the rounds from `oldest` on, which must follow the past. It takes over `reason`, which is NULL
 * for the last one: that becomes FILE.
 */
struct dump *dump__start(struct trace_files *files, struct past *past, struct round *oldest,
			 const char *const *facts, char *reason);
bool dump__is_done(const struct dump *dump);
/* Waits for it and frees it. A failure has been reported, and has left no numbered file. */
int dump__finish(struct dump *dump, u64 *size);
