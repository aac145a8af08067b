// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/snapshot.h"

#define FIELD(name) offsetof(struct snapshot_row, name)

const struct snapshot_order snapshot_orders[] = {
	{ "total", 't', FIELD(total_ns) },
	{ "rate", 'r', FIELD(count) },
	{ "p50", '5', FIELD(p50_ns) },
	{ "p99", '9', FIELD(p99_ns) },
	{ "max", 'm', FIELD(max_ns) },
	{ "runnable", 'u', FIELD(state_ns[STATE_RUNNABLE]) },
	{ "blocked", 'b', FIELD(state_ns[STATE_BLOCKED]) },
	{ "name", 'n', 0 },
	{},
};

typedef VEC(const struct span *) span_vec;

static void add_row(struct snapshot *snapshot, struct span_stats *stats)
{
	struct snapshot_row row = {
		.domain = xstrdup(stats->label->domain),
		.name = xstrdup(stats->label->name),
		.count = stats->durations.count,
		.cut = stats->cut,
		.total_ns = span_stats__total(stats),
		.self_ns = stats->self_ns,
		.p50_ns = distribution__percentile(&stats->durations, 50),
		.p99_ns = distribution__percentile(&stats->durations, 99),
		.max_ns = stats->durations.max,
		.reasons = span_stats__reasons(stats),
	};

	memcpy(row.state_ns, stats->state_ns, sizeof(row.state_ns));
	vec_push(&snapshot->rows, row);
}

static void add_open(struct snapshot *snapshot, const struct span *span, s64 now)
{
	const struct thread *thread = span->thread;
	bool is_on_thread = span->kind == SPAN_TASK && !span->track;

	vec_push(&snapshot->open,
		 (struct snapshot_open){ .domain = xstrdup(span->label->domain),
					 .name = xstrdup(span->label->name),
					 .thread_name = xstrdup(thread->name),
					 .pid = thread->process->pid,
					 .tid = thread->tid,
					 .open_ns = MAX(now - span->start, 0),
					 .state = is_on_thread ? thread->state : STATE_UNKNOWN });
}

static void collect_span(void *context, const struct span *span)
{
	span_vec *spans = context;

	vec_push(spans, span);
}

static int compare_ages(const void *left, const void *right)
{
	const struct span *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->depth, b->depth);
}

void snapshot__take(struct snapshot *snapshot, struct stats *stats, struct timeline *timeline)
{
	s64 now = timeline__summary(timeline)->start + snapshot->end;
	span_vec spans = {};

	vec_for_each(row, &stats->spans)
		add_row(snapshot, *row);
	timeline__visit_open_spans(timeline, collect_span, &spans);
	vec_sort(&spans, compare_ages);
	snapshot->open_count = spans.count;
	for (size_t i = 0; i < MIN(spans.count, SNAPSHOT_MAX_OPEN); i++)
		add_open(snapshot, spans.items[i], now);
	vec_free(&spans);
}

static u64 field_of(const struct snapshot_row *row, size_t field)
{
	return field ? *(const u64 *)((const char *)row + field) : 0;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct snapshot_row *a = left, *b = right;
	const struct snapshot_order *order = context;

	return COMPARE(field_of(b, order->field), field_of(a, order->field))
		       ?: strcmp(a->name, b->name) ?: strcmp(a->domain, b->domain);
}

void snapshot__sort(struct snapshot *snapshot, const struct snapshot_order *order)
{
	if (snapshot->rows.count)
		qsort_r(snapshot->rows.items, snapshot->rows.count, sizeof(struct snapshot_row),
			compare_rows, (void *)order);
}

void snapshot__free(struct snapshot *snapshot)
{
	vec_for_each(row, &snapshot->rows) {
		free(row->domain);
		free(row->name);
	}
	vec_for_each(span, &snapshot->open) {
		free(span->domain);
		free(span->name);
		free(span->thread_name);
	}
	vec_free(&snapshot->rows);
	vec_free(&snapshot->open);
	process_list__free(&snapshot->processes);
	*snapshot = (struct snapshot){};
}
