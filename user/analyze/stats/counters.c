// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/counters.h"

#include <math.h>

#include "analyze/stats/labels.h"

static bool is_less(struct number a, struct number b)
{
	if (a.kind != b.kind || a.kind == NUMBER_REAL)
		return number__to_double(a) < number__to_double(b);
	return a.kind == NUMBER_SIGNED ? a.as_signed < b.as_signed : a.as_unsigned < b.as_unsigned;
}

void counter_ranges__add(struct counter_ranges *ranges, const struct point *sample)
{
	struct counter_range *row =
		map__get_or_make(&ranges->by_label, sample->label->index, sizeof(*row));
	struct number number = value__number(&sample->value, 0);

	if (!row->samples++) {
		row->label = sample->label;
		row->last_time = sample->time;
		vec_push(&ranges->rows, row);
	}
	if (row->samples == 1 || isnan(number__to_double(row->min)))
		row->min = row->max = number;
	else if (is_less(number, row->min))
		row->min = number;
	else if (is_less(row->max, number))
		row->max = number;
	/* A program can give a sample an earlier time. */
	if (sample->time >= row->last_time) {
		row->last = number;
		row->last_time = sample->time;
	}
	row->unit = sample->unit ?: row->unit;
}

static int compare_rows(const void *left, const void *right)
{
	const struct counter_range *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_labels(a->label, b->label);
}

void counter_ranges__sort(struct counter_ranges *ranges)
{
	vec_sort(&ranges->rows, compare_rows);
}

void counter_ranges__free(struct counter_ranges *ranges)
{
	map__free_values(&ranges->by_label);
	vec_free(&ranges->rows);
}
