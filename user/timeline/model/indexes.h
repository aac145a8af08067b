/* SPDX-License-Identifier: BSD-3-Clause */
/* Hands out dense indexes, and again those that a sweep gave back. */
#pragma once

#include "util/vec.h"

struct indexes {
	u32 next;
	VEC(u32) free;
};

static inline u32 indexes__take(struct indexes *indexes)
{
	return indexes->free.count ? indexes->free.items[--indexes->free.count] : indexes->next++;
}

static inline void indexes__give_back(struct indexes *indexes, u32 index)
{
	vec_push(&indexes->free, index);
}
