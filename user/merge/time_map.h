/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns readings of one clock into those of another, along straight lines between known pairs. */
#pragma once

#include "import/importer.h"
#include "timeline/model/clock.h"

struct knot {
	s64 reading;
	s64 offset; /* add it to the reading */
};

/* All zero changes nothing. */
struct time_map {
	VEC(struct knot) knots; /* by reading, with no two alike */
	double drift;		/* of the offset, before the first knot and after the last */
	size_t hint;		/* the knot that was used last */
};

/* `from` and `to` are offsets of fields in a point. The points must be in order. */
void time_map__of_points(struct time_map *map, const clock_point_vec *points, size_t from,
			 size_t to);
/* Sets the drift, once the knots are there. */
void time_map__finish(struct time_map *map);
s64 time_map__at(struct time_map *map, u64 reading);

static inline void time_map__deinit(struct time_map *map)
{
	vec_free(&map->knots);
	*map = (struct time_map){};
}

#define POINT_FIELD(name) offsetof(struct clock_point, name)

/* Sorts the points, and drops those that are too close to make a slope. */
void thin_clock_points(clock_point_vec *points);
