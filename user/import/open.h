/* SPDX-License-Identifier: BSD-3-Clause */
/* Opens whatever a user can name as a trace. */
#pragma once

#include "import/importer.h"
#include "store/reader.h"

/*
 * A trace file is read as it is; anything else is first imported into a temporary file. "-" is
 * standard input. `evidence` may be NULL; else the caller frees its marks, even after a failure.
 */
int open_with_evidence(const char *path, struct trace_reader **reader,
		       struct clock_evidence *evidence);

static inline int open_as_trace(const char *path, struct trace_reader **reader)
{
	return open_with_evidence(path, reader, NULL);
}
