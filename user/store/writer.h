/* SPDX-License-Identifier: BSD-3-Clause */
/* Appends chunks to a file or a pipe. Nothing is held back, and nothing is rewritten. */
#pragma once

#include "store/chunk.h"

/* The caller sets the fields before `size` and zeroes the rest, and closes the descriptor. */
struct trace_writer {
	int fd;
	const char *name;   /* for messages */
	const char *advice; /* what to do about a failure, if -o is no help */
	u64 size;
	int error; /* the first failure, which is reported once and returned ever after */
};

/* The file's header goes out with the first chunk. */
struct chunk_sink trace_writer__sink(struct trace_writer *writer);
