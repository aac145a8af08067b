/* SPDX-License-Identifier: BSD-3-Clause */
/* Joins recordings into one trace. docs/merge.md gives the rules. */
#pragma once

#include "import/importer.h"

/*
 * Tells on standard error how each input was aligned, and what was there twice. `stated_clock` is
 * that of the inputs that tell nothing of theirs.
 */
int merge_recordings(char *const *paths, size_t count, enum clock_name stated_clock,
		     struct chunk_sink out);
