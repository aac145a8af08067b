/* SPDX-License-Identifier: BSD-3-Clause */
/* What the reading of traces may cost, by their size. docs/security.md tells what counts. */
#pragma once

#include "util/base.h"

static inline u64 bytes_allowed_for(u64 trace_size)
{
	return (128U << 20) + 64 * trace_size;
}

static inline u64 steps_allowed_for(u64 trace_size)
{
	return (1U << 28) + 256 * trace_size;
}
