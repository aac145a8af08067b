// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/trends.h"

#include <math.h>

void trends__follow_task(struct trends *trends, const struct span_stats *row)
{
	struct task_trend *trend =
		map__get_or_make(&trends->tasks, row->label->index, sizeof(*trend));

	distribution__bin(&row->durations, &trend->bins);
}

void trends__follow_counter(struct trends *trends, const struct counter_range *row)
{
	map__get_or_make(&trends->counters, row->label->index, sizeof(struct counter_trend));
}

/* A program can give an event a time outside the trace. */
static size_t column_of(const struct trends *trends, s64 time)
{
	u64 width = (u64)MAX(trends->end - trends->start, 1);
	u64 offset = (u64)(CLAMP(time, trends->start, trends->end) - trends->start);
	size_t column = (size_t)((double)offset / (double)width * TREND_COLUMNS);

	return MIN(column, (size_t)TREND_COLUMNS - 1);
}

static void keep_slower(struct sighting *kept, struct sighting seen)
{
	if (seen.ns >= kept->ns)
		*kept = seen;
}

static void on_span_end(void *context, struct span *span)
{
	const struct sighting seen = { span->start, (u64)span->end - span->start };
	struct trends *trends = context;
	struct task_trend *trend = map__get(&trends->tasks, span->label->index);
	struct task_column *column;

	if (!trend || span->cut || !filter__takes_pid(trends->filter, span->thread->process->pid))
		return;
	column = &trend->columns[column_of(trends, span->start)];
	column->count++;
	column->total_ns += seen.ns;
	keep_slower(&column->slowest, seen);
	keep_slower(&trend->slowest_in_bin[duration_bins__find(&trend->bins, seen.ns)], seen);
}

static void on_point(void *context, const struct point *point)
{
	struct trends *trends = context;
	struct counter_column *column;
	struct counter_trend *trend;
	double value;

	if (point->kind != POINT_COUNTER ||
	    !filter__takes_pid(trends->filter, point->thread->process->pid))
		return;
	trend = map__get(&trends->counters, point->label->index);
	value = number__to_double(value__number(&point->value, 0));
	if (!trend || !isfinite(value))
		return;
	column = &trend->columns[column_of(trends, point->time)];
	column->highest = column->count++ ? fmax(column->highest, value) : value;
	column->last = value;
}

struct observer trends__observer(struct trends *trends)
{
	return (struct observer){ trends, .span_end = on_span_end, .point = on_point };
}

const struct task_trend *trends__of_task(const struct trends *trends, const struct label *label)
{
	return map__get(&trends->tasks, label->index);
}

const struct counter_trend *trends__of_counter(const struct trends *trends,
					       const struct label *label)
{
	return map__get(&trends->counters, label->index);
}

void trends__free(struct trends *trends)
{
	map__free_values(&trends->tasks);
	map__free_values(&trends->counters);
}
