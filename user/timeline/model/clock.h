/* SPDX-License-Identifier: BSD-3-Clause */
/* Puts readings of the other clocks on CLOCK_MONOTONIC, by the clock points in the trace. */
#pragma once

#include "util/vec.h"
#include "wire/record.h"

/* Times stay below this, so that sums and differences of a few cannot overflow. */
#define TIME_MAX (INT64_C(1) << 60)

static inline s64 time_from_wire(u64 time)
{
	return time < TIME_MAX ? (s64)time : TIME_MAX;
}

typedef VEC(struct clock_point) clock_point_vec;

struct clock_map {
	clock_point_vec points;
};

/* A clock near one of its readings. */
struct clock_line {
	s64 time;
	u64 slope; /* ns per tick, times 2^32; below 2^40 */
};

static inline s64 clock_line__at(const struct clock_line *line, u32 ticks_later)
{
	return line->time + (s64)(ticks_later * line->slope >> 32);
}

/* The most ticks that lead no further than `time`; 0 if none do. */
static inline u32 clock_line__ticks_until(const struct clock_line *line, s64 time)
{
	u64 ns = CLAMP(time - line->time, 0, INT32_MAX);

	return MIN((ns << 32) / (line->slope ?: 1), UINT32_MAX);
}

void clock_map__add(struct clock_map *map, const struct clock_point *point);
struct clock_line clock_map__line(const struct clock_map *map, enum batch_clock clock, u64 reading);
s64 clock_map__from_raw(const struct clock_map *map, u64 raw);
