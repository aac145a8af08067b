/* SPDX-License-Identifier: BSD-3-Clause */
/* The figure by which commands sum up what was lost. */
#pragma once

#include "util/base.h"
#include "wire/record.h"

/* A batch that could not be read counts as one. */
static inline u64 lost_of_any_kind(const u64 lost[LOSS_KINDS])
{
	u64 sum = 0;

	for (int what = 0; what < LOSS_KINDS; what++)
		sum += lost[what];
	return sum;
}
