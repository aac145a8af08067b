// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/clock.h"

/* Closer points would make a slope out of the noise in reading them. */
#define MIN_POINT_GAP (50 * NS_PER_MS)
#define MAX_POINTS 4096
#define MAX_SLOPE ((UINT64_C(1) << 40) - 1)
/* A smaller change in the offset between two kernel clocks is noise. */
#define OFFSET_NOISE 250

static void thin_older_half(struct clock_map *map)
{
	size_t kept = 0;

	for (size_t i = 0; i < map->points.count; i++)
		if (i % 2 == 0 || i >= map->points.count / 2)
			map->points.items[kept++] = map->points.items[i];
	map->points.count = kept;
}

void clock_map__add(struct clock_map *map, const struct clock_point *point)
{
	struct clock_point next = *point;

	if (next.monotonic >= TIME_MAX)
		return;
	if (map->points.count) {
		const struct clock_point *last = &map->points.items[map->points.count - 1];
		u64 steady_raw = last->raw + (next.monotonic - last->monotonic);

		if (next.monotonic <= last->monotonic)
			return;
		/* With a steady offset, a duration that the program gave comes out exact. */
		if (next.raw - steady_raw + OFFSET_NOISE <= 2 * (u64)OFFSET_NOISE)
			next.raw = steady_raw;
		if (map->points.count > 1 && last->monotonic - last[-1].monotonic < MIN_POINT_GAP)
			map->points.count--;
	}
	if (map->points.count == MAX_POINTS)
		thin_older_half(map);
	vec_push(&map->points, next);
}

static u64 field_of(const struct clock_point *point, size_t field)
{
	return *(const u64 *)((const char *)point + field);
}

/* Follows the line through the two points around the reading, or the nearest two. */
static struct clock_line interpolate(const struct clock_map *map, size_t field, u64 reading)
{
	const struct clock_point *points = map->points.items;
	struct clock_line line = { .slope = UINT64_C(1) << 32 };
	size_t low = 0, high;
	__int128 time;

	if (!map->points.count) {
		line.time = time_from_wire(reading);
		return line;
	}
	for (high = map->points.count - 1; high - low > 1;) {
		size_t middle = low + (high - low) / 2;

		if (field_of(&points[middle], field) <= reading)
			low = middle;
		else
			high = middle;
	}
	if (field_of(&points[high], field) > field_of(&points[low], field)) {
		unsigned __int128 ns = points[high].monotonic - points[low].monotonic;
		unsigned __int128 slope = (ns << 32) / (field_of(&points[high], field) -
							field_of(&points[low], field));

		line.slope = MIN(slope, MAX_SLOPE);
	}
	time = points[low].monotonic +
	       (((__int128)reading - field_of(&points[low], field)) * line.slope >> 32);
	line.time = (s64)CLAMP(time, 0, TIME_MAX);
	return line;
}

struct clock_line clock_map__line(const struct clock_map *map, enum batch_clock clock, u64 reading)
{
	if (clock == BATCH_CLOCK_COUNTER)
		return interpolate(map, offsetof(struct clock_point, counter), reading);
	return (struct clock_line){ time_from_wire(reading), UINT64_C(1) << 32 };
}

s64 clock_map__from_raw(const struct clock_map *map, u64 raw)
{
	return interpolate(map, offsetof(struct clock_point, raw), raw).time;
}
