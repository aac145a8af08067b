// SPDX-License-Identifier: BSD-3-Clause
#include "render/report_rows.h"

#include "analyze/stats/labels.h"

const char *const measure_keys[MEASURES] = {
	"count",      "total_ns",    "self_ns",	   "p50_ns",	 "p99_ns", "max_ns",
	"running_ns", "runnable_ns", "blocked_ns", "unknown_ns", "cut",
};

/* A percentile costs too much to find at each comparison. */
struct ranked_row {
	struct breakdown_row *row;
	u64 measure;
};

bool row__has(const struct breakdown_row *row, enum measure measure)
{
	return !row->lacks_percentiles || (measure != MEASURE_P50 && measure != MEASURE_P99);
}

u64 row__measure(struct breakdown_row *row, enum measure measure)
{
	struct span_stats *stats = &row->stats;

	if (!row__has(row, measure))
		return 0;
	switch (measure) {
	case MEASURE_COUNT:
		return stats->durations.count;
	case MEASURE_TOTAL:
		return span_stats__total(stats);
	case MEASURE_SELF:
		return stats->self_ns;
	case MEASURE_P50:
		return distribution__percentile(&stats->durations, 50);
	case MEASURE_P99:
		return distribution__percentile(&stats->durations, 99);
	case MEASURE_MAX:
		return stats->durations.max;
	case MEASURE_CUT:
		return stats->cut;
	default:
		return stats->state_ns[measure - MEASURE_FIRST_STATE];
	}
}

bool row__bin(const struct breakdown_row *row, struct duration_bins *bins)
{
	if (!row->lacks_percentiles)
		distribution__bin(&row->stats.durations, bins);
	return !row->lacks_percentiles;
}

bool report_view__set_order(struct report_view *view, const char *column)
{
	if (strcasecmp(column, "name") == 0)
		view->order = ORDER_NAME;
	else if (strcasecmp(column, "thread") == 0)
		view->order = ORDER_THREAD;
	for (enum measure measure = 0; measure < MEASURES; measure++) {
		const char *key = measure_keys[measure];
		size_t size = strlen(column);

		if (strncasecmp(key, column, size) == 0 && (!key[size] || key[size] == '_')) {
			view->measure = measure;
			return true;
		}
	}
	return view->order != ORDER_MEASURE;
}

static int compare_threads(const struct thread *a, const struct thread *b)
{
	if (!a || !b)
		return COMPARE(!a, !b);
	return COMPARE(a->process->pid, b->process->pid) ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->index, b->index);
}

static int compare_values(const char *a, const char *b)
{
	return a && b ? strverscmp(a, b) : COMPARE(!a, !b);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct ranked_row *first = left, *second = right;
	const struct breakdown_row *a = first->row, *b = second->row;
	const struct report_view *view = context;
	int order = 0;

	if (view->order == ORDER_THREAD)
		order = compare_threads(a->thread, b->thread);
	if (view->order == ORDER_NAME)
		order = strcmp(a->stats.label->name, b->stats.label->name);
	else if (!order)
		order = COMPARE(second->measure, first->measure);
	if (!order)
		order = compare_labels(a->stats.label, b->stats.label)
				?: COMPARE(a->is_rest, b->is_rest);
	return order ?: compare_threads(a->thread, b->thread) ?: compare_values(a->value, b->value);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static void add_siblings(struct report_rows *rows, const breakdown_rows *siblings, bool are_shown)
{
	const struct report_view *view = rows->view;
	struct ranked_row *ranked;

	if (!siblings->count)
		return;
	ranked = xcalloc(siblings->count, sizeof(*ranked));
	for (size_t i = 0; i < siblings->count; i++)
		ranked[i] = (struct ranked_row){ siblings->items[i],
						 row__measure(siblings->items[i], view->measure) };
	qsort_r(ranked, siblings->count, sizeof(*ranked), compare_rows, (void *)view);
	for (size_t i = 0; i < siblings->count; i++) {
		bool is_shown = are_shown && (!view->limit || i < view->limit);

		if (is_shown)
			vec_push(&rows->shown, ranked[i].row);
		else
			rows->left_out++;
		add_siblings(rows, &ranked[i].row->callees, is_shown);
	}
	free(ranked);
}

void report_rows__of_stats(struct report_rows *rows, const struct stats *stats, const char *task,
			   const struct report_view *view)
{
	breakdown_rows matching = {};

	*rows = (struct report_rows){
		.view = view,
		.copies = xcalloc(stats->spans.count + 1, sizeof(*rows->copies)),
	};
	vec_for_each(row, &stats->spans) {
		struct breakdown_row *copy = &rows->copies[matching.count];

		if (!label__matches((*row)->label, task))
			continue;
		copy->stats = **row;
		vec_push(&matching, copy);
	}
	add_siblings(rows, &matching, true);
	vec_free(&matching);
}

void report_rows__of_breakdown(struct report_rows *rows, const struct breakdown *breakdown,
			       const struct report_view *view)
{
	*rows = (struct report_rows){ .view = view, .split = breakdown->options };
	add_siblings(rows, &breakdown->roots, true);
}

void report_rows__free(struct report_rows *rows)
{
	vec_free(&rows->shown);
	free(rows->copies);
}
