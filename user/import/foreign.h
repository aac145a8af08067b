/* SPDX-License-Identifier: BSD-3-Clause */
/* Files that users take for recordings, and that seatrace cannot read. */
#pragma once

#include "util/base.h"

/* Says what the file is, if its start tells, and what to do. Returns a negative errno. */
int refuse_foreign_file(const char *name, const u8 *start, size_t size);
