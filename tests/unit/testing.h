/* SPDX-License-Identifier: BSD-3-Clause */
/* What every unit test includes: cmocka, and random numbers that are the same in each run. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "util/base.h"

/* SplitMix64. */
static inline u64 random_next(u64 *seed)
{
	u64 mixed = *seed += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return mixed ^ mixed >> 31;
}

static inline u64 random_below(u64 *seed, u64 limit)
{
	return random_next(seed) % limit;
}

/* Each number of bits, up to `max_bits`, is as likely as another. */
static inline u64 random_magnitude(u64 *seed, u32 max_bits)
{
	u32 bits = 1 + random_below(seed, max_bits);

	return random_next(seed) >> (64 - bits);
}
