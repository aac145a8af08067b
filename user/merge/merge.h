/* SPDX-License-Identifier: BSD-3-Clause */
/* Joins recordings into one trace. docs/merge.md gives the rules. */
#pragma once

#include "store/chunk.h"

/* Tells on standard error how each input was aligned, and what was there twice. */
int merge_recordings(char *const *paths, size_t count, struct chunk_sink out);
