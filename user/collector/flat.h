/* SPDX-License-Identifier: BSD-3-Clause */
/* The flat API, exported. Its public header cannot say so itself. */
#pragma once

#pragma GCC visibility push(default)
#include "include/seatrace.h"
#pragma GCC visibility pop

#include "wire/itt.h"

static inline __itt_id flat__id(const void *domain, uint64_t id)
{
	return (__itt_id){ .d1 = (uintptr_t)domain, .d2 = id };
}

void flat__resolve_calls(void);
