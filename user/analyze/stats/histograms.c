// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/histograms.h"

#include <math.h>

#include "analyze/stats/labels.h"

/* Integers stay exact for as long as they fit. */
static struct number add_numbers(struct number a, struct number b)
{
	struct number sum = { .kind = a.kind };

	if (a.kind == NUMBER_UNSIGNED && b.kind == NUMBER_UNSIGNED &&
	    !__builtin_add_overflow(a.as_unsigned, b.as_unsigned, &sum.as_unsigned))
		return sum;
	if (a.kind == NUMBER_SIGNED && b.kind == NUMBER_SIGNED &&
	    !__builtin_add_overflow(a.as_signed, b.as_signed, &sum.as_signed))
		return sum;
	return (struct number){ .kind = NUMBER_REAL,
				.as_real = number__to_double(a) + number__to_double(b) };
}

static void add_point(struct histograms *histograms, struct histogram *row, struct bin point)
{
	const u64 identity[] = { point.x.kind, point.x.as_unsigned };
	u64 key = hash_bytes(identity, sizeof(identity));
	uintptr_t position = (uintptr_t)map__get(&row->positions, key);

	if (position) {
		struct bin *bin = &row->bins.items[position - 1];

		bin->y = add_numbers(bin->y, point.y);
	} else if (histograms->bin_count < MAX_BINS) {
		histograms->bin_count++;
		vec_push(&row->bins, point);
		map__put(&row->positions, key, (void *)row->bins.count);
	} else {
		row->dropped++;
	}
}

void histograms__add(struct histograms *histograms, const struct point *submission)
{
	const struct label *label = submission->label;
	struct histogram *row = map__get(&histograms->by_label, label->index);

	if (!row) {
		row = xmemdup(&(struct histogram){ .label = label }, sizeof(*row));
		map__put(&histograms->by_label, label->index, row);
		vec_push(&histograms->rows, row);
	}
	row->submissions++;
	for (u32 i = 0; i < MIN(submission->x.count, submission->value.count); i++)
		add_point(histograms, row,
			  (struct bin){ value__number(&submission->x, i),
					value__number(&submission->value, i) });
}

static int compare_bins(const void *left, const void *right)
{
	struct number a = ((const struct bin *)left)->x, b = ((const struct bin *)right)->x;
	double first = number__to_double(a), second = number__to_double(b);

	/* Large integers that are one double still differ in their bits. */
	return COMPARE(!!isnan(first), !!isnan(second))	       ?:
		       COMPARE(first, second) ?:
						COMPARE(a.as_unsigned, b.as_unsigned);
}

static int compare_rows(const void *left, const void *right)
{
	const struct histogram *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_labels(a->label, b->label);
}

void histograms__sort(struct histograms *histograms)
{
	vec_sort(&histograms->rows, compare_rows);
	vec_for_each(row, &histograms->rows)
		vec_sort(&(*row)->bins, compare_bins);
}

void histograms__free(struct histograms *histograms)
{
	vec_for_each(row, &histograms->rows) {
		vec_free(&(*row)->bins);
		map__free(&(*row)->positions);
	}
	map__free_values(&histograms->by_label);
	vec_free(&histograms->rows);
}
