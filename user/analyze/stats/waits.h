/* SPDX-License-Identifier: BSD-3-Clause */
/* What a thread or a process waited for, in bounded memory. */
#pragma once

#include "timeline/model.h"
#include "util/vec.h"

/* Waits that are alike. Names are NULL where they are not known. */
struct wait_sum {
	enum reason reason;
	const char
		*by; /* the thread of the same process, or the other process, that it waited for */
	const char *syscall;
	u64 ns;
	/* A server waits on too many objects to list, so they hold a majority vote. */
	const char *object;
	u64 object_lead_ns;
};

typedef VEC(struct wait_sum) wait_sums;

/* When there are too many kinds, the smallest is forgotten. */
void wait_sums__add(wait_sums *sums, const struct wait_sum *wait);
/* The largest first. */
void wait_sums__sort(wait_sums *sums);

/* The object that certainly took most of the time, or NULL. */
static inline const char *wait_sum__object(const struct wait_sum *wait)
{
	return wait->object_lead_ns > wait->ns / 2 ? wait->object : NULL;
}
