/* SPDX-License-Identifier: BSD-3-Clause */
/* Knuth's MMIX generator. Its state starts at 0, so that a trace always gets the same answer. */
#pragma once

#include "util/base.h"

static inline u64 draw_below(u64 *state, u64 limit)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (unsigned __int128)*state * limit >> 64;
}
