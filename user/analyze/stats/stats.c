// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/stats.h"

#include "analyze/stats/labels.h"
#include "util/log.h"
#include "util/units.h"

#define ROWS_PER_PAGE 256

static __attribute__((noinline)) struct span_stats *add_row(struct stats *stats,
							    const struct label *label)
{
	struct span_stats **page = vec_at(&stats->pages, label->index / ROWS_PER_PAGE), *row;

	if (!*page)
		*page = xcalloc(ROWS_PER_PAGE, sizeof(**page));
	row = &(*page)[label->index % ROWS_PER_PAGE];
	row->label = label;
	vec_push(&stats->spans, row);
	return row;
}

static struct span_stats *row_for(struct stats *stats, const struct label *label)
{
	size_t page = label->index / ROWS_PER_PAGE;

	if (likely(page < stats->pages.count && stats->pages.items[page])) {
		struct span_stats *row = &stats->pages.items[page][label->index % ROWS_PER_PAGE];

		if (likely(row->label))
			return row;
	}
	return add_row(stats, label);
}

static void count_span(void *context, struct span *span)
{
	struct span_stats *row = row_for(context, span->label);

	if (likely(span_stats__add_times(row, span)))
		distribution__add(&row->durations, (u64)span->end - span->start);
}

static void point_tally__add(struct point_tally *tally, const struct label *label)
{
	struct point_stats *row = map__get(&tally->by_label, label->index);

	if (!row) {
		row = xmemdup(&(struct point_stats){ .label = label }, sizeof(*row));
		map__put(&tally->by_label, label->index, row);
		vec_push(&tally->rows, row);
	}
	row->count++;
}

static void point_tally__free(struct point_tally *tally)
{
	map__free_values(&tally->by_label);
	vec_free(&tally->rows);
}

static void count_point(void *context, const struct point *point)
{
	struct stats *stats = context;

	if (point->kind == POINT_MARKER)
		point_tally__add(&stats->markers, point->label);
	else if (point->kind == POINT_GROUP)
		point_tally__add(&stats->groups, point->label);
	else if (point->kind == POINT_RELATION)
		relation_counts__add(&stats->relations, point);
	else if (point->kind == POINT_COUNTER)
		counter_ranges__add(&stats->counters, point);
	else if (point->kind == POINT_HISTOGRAM)
		histograms__add(&stats->histograms, point);
	else if (point->kind == POINT_HEAP)
		allocations__add(&stats->allocations, point);
}

static void note_exec(void *context, const struct sched_event *event)
{
	struct stats *stats = context;

	if (event->kind == SCHED_EXEC)
		allocations__end_process(&stats->allocations, event->thread->process);
}

struct observer stats__observer(struct stats *stats)
{
	return (struct observer){
		.context = stats,
		.span_end = count_span,
		.point = count_point,
		.sched = note_exec,
	};
}

static int compare_spans(const void *left, const void *right)
{
	const struct span_stats *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(span_stats__total(b), span_stats__total(a))
		       ?: compare_labels(a->label, b->label);
}

static int compare_points(const void *left, const void *right)
{
	const struct point_stats *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(b->count, a->count) ?: compare_labels(a->label, b->label);
}

void stats__sort(struct stats *stats)
{
	vec_sort(&stats->spans, compare_spans);
	vec_sort(&stats->markers.rows, compare_points);
	vec_sort(&stats->groups.rows, compare_points);
	relation_counts__sort(&stats->relations);
	counter_ranges__sort(&stats->counters);
	histograms__sort(&stats->histograms);
	allocations__finish(&stats->allocations);
	if (stats->allocations.cut_paths)
		log_warning(
			"tasks whose heap use does not count towards those around them, for too many nested names: %s",
			format_count(stats->allocations.cut_paths).text);
}

void stats__free(struct stats *stats)
{
	vec_for_each(row, &stats->spans)
		span_stats__deinit(*row);
	vec_for_each(page, &stats->pages)
		free(*page);
	vec_free(&stats->spans);
	vec_free(&stats->pages);
	point_tally__free(&stats->markers);
	point_tally__free(&stats->groups);
	relation_counts__free(&stats->relations);
	counter_ranges__free(&stats->counters);
	histograms__free(&stats->histograms);
	allocations__free(&stats->allocations);
}
