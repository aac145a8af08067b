/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads what collectors wrote under INTEL_SEA_SAVE_TO. */
#pragma once

#include "store/chunk.h"

/* `path` is one process's folder, or holds such folders. The chunks need a sorter. */
int import_folder(const char *path, struct chunk_sink sink);
