// SPDX-License-Identifier: BSD-3-Clause
/*
 * A marker's reading comes before its time, so each gives a lower bound of the offset, and the
 * highest of a burst is the best. The burst's next reading comes after that time, which gives an
 * upper bound. A burst that lies well below its neighbours was delayed as a whole.
 */
#include "merge/fit.h"

#define BURST_LENGTH (5 * NS_PER_MS)
/* Over less, the noise in two bursts outweighs any drift. */
#define MIN_DRIFT_SPAN (50 * NS_PER_MS)
/* The kernel slews its clock by at most 500 ppm, and a crystal is off by less. */
#define MAX_DRIFT 1e-3
#define MAX_USUAL_DELAY (3 * NS_PER_US)
#define NEIGHBOURS 2

struct burst {
	struct knot best;
	s64 width; /* from its lower bound to its upper one, or ERROR_UNKNOWN */
	bool is_late;
};

typedef VEC(struct burst) burst_vec;

static int compare_marks(const void *left, const void *right)
{
	const struct sync_mark *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->reading, b->reading);
}

static int compare_doubles(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

static double upper_median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return values[count / 2];
}

static struct burst measure_burst(const struct sync_mark *marks, size_t count, s64 resolution)
{
	struct burst burst = { .best.offset = INT64_MIN, .width = ERROR_UNKNOWN };

	for (size_t i = 0; i < count; i++)
		if (marks[i].reading - marks[i].time > burst.best.offset)
			burst.best =
				(struct knot){ marks[i].time, marks[i].reading - marks[i].time };
	for (size_t i = 1; i < count; i++) {
		s64 width = marks[i].reading - marks[i - 1].time - burst.best.offset;

		/* Otherwise the two had different writers, or shared one reading. */
		if (width >= -resolution && marks[i].reading > marks[i - 1].reading &&
		    (burst.width == ERROR_UNKNOWN || width < burst.width))
			burst.width = MAX(width, 0);
	}
	return burst;
}

static double usual_drift(const burst_vec *bursts)
{
	size_t count = 0, step = (bursts->count + 2) / 3;
	double *drifts = xcalloc(bursts->count, sizeof(*drifts)), drift;

	for (size_t i = step; i < bursts->count; i++) {
		const struct knot *low = &bursts->items[i - step].best,
				  *high = &bursts->items[i].best;

		drift = (double)(high->offset - low->offset) /
			(double)(high->reading - low->reading);
		if (drift > -MAX_DRIFT && drift < MAX_DRIFT)
			drifts[count++] = drift;
	}
	drift = count ? upper_median(drifts, count) : 0;
	/* Of two middle values, one may come from a delay, which makes it the larger in size. */
	if (count && count % 2 == 0 && drift + drifts[count / 2 - 1] > 0)
		drift = drifts[count / 2 - 1];
	free(drifts);
	return drift;
}

/* How far a burst lies below what those around it suggest. */
static double delay_of(const burst_vec *bursts, size_t index, double drift)
{
	size_t first = index - MIN(index, NEIGHBOURS), count = 0;
	const struct knot *own = &bursts->items[index].best;
	double delays[2 * NEIGHBOURS + 1];

	for (size_t i = first; i < bursts->count && i <= index + NEIGHBOURS; i++) {
		const struct knot *other = &bursts->items[i].best;

		delays[count++] = (double)(other->offset - own->offset) -
				  drift * (double)(other->reading - own->reading);
	}
	return upper_median(delays, count);
}

/* How far a knot lies from the line through its neighbours, or the nearest two. */
static s64 scatter_at(const struct time_map *map, size_t index)
{
	const struct knot *knots = map->knots.items, *middle;
	double off;

	if (map->knots.count < 3)
		return ERROR_UNKNOWN;
	middle = &knots[CLAMP(index, 1, map->knots.count - 2)];
	off = (double)(middle->offset - middle[-1].offset) -
	      (double)(middle[1].offset - middle[-1].offset) *
		      (double)(middle->reading - middle[-1].reading) /
		      (double)(middle[1].reading - middle[-1].reading);
	return (s64)MIN(off < 0 ? -off : off, 0x1p60);
}

static s64 largest_error(const burst_vec *bursts, const struct time_map *map, s64 resolution)
{
	size_t index = 0;
	s64 largest = 0;

	vec_for_each(burst, bursts) {
		s64 error = burst->width;

		if (burst->is_late)
			continue;
		if (error == ERROR_UNKNOWN)
			error = scatter_at(map, index);
		if (error == ERROR_UNKNOWN)
			return error;
		largest = MAX(largest, error);
		index++;
	}
	return largest + resolution;
}

struct fit fit_marks(struct sync_mark *marks, size_t count, s64 resolution, struct time_map *map)
{
	struct fit fit = { .marks = count };
	s64 usual_delay = MAX_USUAL_DELAY + resolution;
	burst_vec bursts = {};
	double drift;

	qsort(marks, count, sizeof(*marks), compare_marks);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && marks[end].time - marks[first].time < BURST_LENGTH)
			end++;
		vec_push(&bursts, measure_burst(marks + first, end - first, resolution));
	}
	drift = usual_drift(&bursts);
	for (size_t i = 0; i < bursts.count; i++) {
		struct burst *burst = &bursts.items[i];
		bool is_tight = burst->width != ERROR_UNKNOWN && burst->width <= usual_delay;

		burst->is_late = !is_tight && delay_of(&bursts, i, drift) > (double)usual_delay;
		fit.late += burst->is_late;
		if (!burst->is_late)
			vec_push(&map->knots, burst->best);
	}
	fit.has_drift = map->knots.count && map->knots.items[map->knots.count - 1].reading -
							    map->knots.items->reading >=
						    MIN_DRIFT_SPAN;
	if (fit.has_drift)
		time_map__finish(map);
	fit.error = largest_error(&bursts, map, resolution);
	vec_free(&bursts);
	return fit;
}
