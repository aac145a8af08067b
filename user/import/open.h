/* SPDX-License-Identifier: BSD-3-Clause */
/* Opens whatever a user can name as a trace. */
#pragma once

#include "store/reader.h"

/* A trace file or "-" is read as it is. A folder is first imported into a temporary file. */
int open_as_trace(const char *path, struct trace_reader **reader);
