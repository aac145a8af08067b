// SPDX-License-Identifier: BSD-3-Clause
#include "merge/time_map.h"

#define MIN_POINT_GAP (50 * NS_PER_MS)
/* Above any real-time reading, and low enough that the difference of two offsets fits. */
#define READING_MAX ((INT64_C(1) << 62) - 1)

static s64 bounded(u64 reading)
{
	return (s64)MIN(reading, (u64)READING_MAX);
}

static s64 field_of(const struct clock_point *point, size_t field)
{
	return bounded(*(const u64 *)((const char *)point + field));
}

void time_map__of_points(struct time_map *map, const clock_point_vec *points, size_t from,
			 size_t to)
{
	vec_for_each(point, points) {
		s64 reading = field_of(point, from);

		/* The real-time clock can be set back. */
		if (!map->knots.count || reading > map->knots.items[map->knots.count - 1].reading)
			vec_push(&map->knots,
				 (struct knot){ reading, field_of(point, to) - reading });
	}
	time_map__finish(map);
}

static double slope_between(const struct knot *low, const struct knot *high)
{
	return (double)(high->offset - low->offset) / (double)(high->reading - low->reading);
}

void time_map__finish(struct time_map *map)
{
	if (map->knots.count > 1)
		map->drift =
			slope_between(map->knots.items, &map->knots.items[map->knots.count - 1]);
}

/* The reading must lie before the last knot, and not before the first. */
static const struct knot *knot_before(struct time_map *map, s64 reading)
{
	const struct knot *knots = map->knots.items;
	size_t low = 0, high = map->knots.count - 1;

	if (likely(knots[map->hint].reading <= reading && reading < knots[map->hint + 1].reading))
		return &knots[map->hint];
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		*(knots[middle].reading <= reading ? &low : &high) = middle;
	}
	map->hint = low;
	return &knots[low];
}

s64 time_map__at(struct time_map *map, u64 reading)
{
	const struct knot *knot = map->knots.items;
	double drift = map->drift, change;
	s64 from = bounded(reading);
	__int128 time;

	if (!map->knots.count)
		return from;
	if (from >= knot[map->knots.count - 1].reading) {
		knot += map->knots.count - 1;
	} else if (from >= knot->reading) {
		knot = knot_before(map, from);
		drift = slope_between(knot, knot + 1);
	}
	change = (double)(from - knot->reading) * drift;
	time = (__int128)from + knot->offset + (s64)CLAMP(change, -0x1p62, 0x1p62);
	return (s64)CLAMP(time, 0, READING_MAX);
}

static int compare_points(const void *left, const void *right)
{
	return COMPARE(((const struct clock_point *)left)->monotonic,
		       ((const struct clock_point *)right)->monotonic);
}

void thin_clock_points(clock_point_vec *points)
{
	struct clock_point *items = points->items;
	size_t kept = 0;

	vec_sort(points, compare_points);
	vec_for_each(point, points) {
		if (kept > 1 &&
		    items[kept - 1].monotonic - items[kept - 2].monotonic < MIN_POINT_GAP)
			kept--;
		items[kept++] = *point;
	}
	points->count = kept;
}
