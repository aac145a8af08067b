/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes a plain file of input that is compressed, in an archive, or in a pipe. */
#pragma once

#include "import/importer.h"

enum content {
	CONTENT_UNKNOWN,
	CONTENT_TRACE,
	CONTENT_OTHER_RECORDING,
	CONTENT_ANY_JSON, /* whose start has no event */
};

/* Tells what a file is that starts with these bytes, of which there are up to START_SIZE. */
typedef enum content content_fn(const u8 *start, size_t size);

/*
 * Returns the descriptor of a temporary copy, or a negative errno. Of an archive it takes the one
 * member that is a recording. Of any other unknown content it copies only the start.
 */
int unpack_input(int fd, const char *name, content_fn *content_of, bool *is_cut);
