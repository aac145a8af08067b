/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads the chunks of a trace file, stepping over damage. */
#pragma once

#include "store/chunk.h"

/* Whether it is a regular file that begins as a trace does. `flags` are those of fstatat. */
bool is_trace_file(int folder, const char *path, int flags);

struct trace_reader;

/* Takes over `fd`, which must be able to seek. `name` is for messages. */
int trace_reader__open_fd(int fd, const char *name, struct trace_reader **reader);
void trace_reader__close(struct trace_reader *reader);

#define CHUNK_KIND_BIT(kind) (1U << (kind))
#define ALL_CHUNK_KINDS UINT32_MAX

/*
 * Finds the next whole chunk of one of `kinds`, which lasts until the next call.
 * Returns 1, or 0 at the end, or a negative errno.
 */
int trace_reader__next(struct trace_reader *reader, u32 kinds, struct chunk *chunk);
void trace_reader__rewind(struct trace_reader *reader);

/* When the trace began, in CLOCK_REALTIME; 0 if it does not tell. Rewinds it. */
s64 trace_real_start(struct trace_reader *reader);

/* Whether what has been read so far had an end chunk and no damage. */
bool trace_reader__is_complete(const struct trace_reader *reader);
/* Says what is wrong with an incomplete trace, once per reader. */
void trace_reader__warn_if_incomplete(struct trace_reader *reader);
/* Fails, saying that the trace has more of `what` than a recording of its size can. */
int trace_reader__refuse(const struct trace_reader *reader, const char *what);
u64 trace_reader__size(const struct trace_reader *reader);
