// SPDX-License-Identifier: BSD-3-Clause
/* The page's table of tasks, and the charts that its rows open. */
#include "analyze/stats/trends.h"
#include "export/json_values.h"
#include "export/words.h"
#include "render/page_parts.h"
#include "render/reason_view.h"

#define MAX_ROWS 1000
#define MAX_TASK_TRENDS 64
#define MAX_COUNTER_TRENDS 32

static void put_sighting(struct json *json, struct sighting seen, s64 origin)
{
	json__signed(json, NULL, seen.start - origin);
	json__unsigned(json, NULL, seen.ns);
}

static void put_bins(struct json *json, const struct distribution *durations,
		     const struct task_trend *trend, s64 origin)
{
	struct duration_bins binned;

	distribution__bin(durations, &binned);
	json__open(json, "bins", '[');
	for (u32 i = 0; i < binned.count; i++) {
		const struct duration_bin *bin = &binned.bins[i];

		if (!bin->count)
			continue;
		json__open(json, NULL, '[');
		json__unsigned(json, NULL, bin->from);
		json__unsigned(json, NULL, MIN(bin->to - 1, durations->max));
		json__unsigned(json, NULL, bin->count);
		if (trend)
			put_sighting(json, trend->slowest_in_bin[i], origin);
		json__close(json, ']');
	}
	json__close(json, ']');
}

static void put_columns(struct json *json, const struct task_trend *trend, s64 origin)
{
	json__open(json, "columns", '[');
	for (size_t i = 0; trend && i < TREND_COLUMNS; i++) {
		const struct task_column *column = &trend->columns[i];

		if (!column->count)
			continue;
		json__open(json, NULL, '[');
		json__unsigned(json, NULL, i);
		json__unsigned(json, NULL, column->count);
		json__unsigned(json, NULL, column->total_ns / column->count);
		put_sighting(json, column->slowest, origin);
		json__close(json, ']');
	}
	json__close(json, ']');
}

static void put_task(struct json *json, struct span_stats *row, const struct task_trend *trend,
		     s64 origin)
{
	struct reason_split reasons = span_stats__reasons(row);

	json__open(json, NULL, '{');
	json__label(json, row->label);
	json__unsigned(json, "count", row->durations.count);
	json__unsigned(json, "cut", row->cut);
	json__unsigned(json, "total_ns", span_stats__total(row));
	json__unsigned(json, "self_ns", row->self_ns);
	json__unsigned(json, "p50_ns", distribution__percentile(&row->durations, 50));
	json__unsigned(json, "p99_ns", distribution__percentile(&row->durations, 99));
	json__unsigned(json, "max_ns", row->durations.max);
	for (int state = 0; state < THREAD_STATES; state++)
		json__unsigned(json, state_time_key(state), row->state_ns[state]);
	put_reasons(json, &reasons);
	put_bins(json, &row->durations, trend, origin);
	put_columns(json, trend, origin);
	json__close(json, '}');
}

static void put_counter(struct json *json, const struct counter_range *row,
			const struct counter_trend *trend)
{
	json__open(json, NULL, '{');
	json__label(json, row->label);
	json__string(json, "unit", row->unit);
	json__open(json, "columns", '[');
	for (size_t i = 0; i < TREND_COLUMNS; i++) {
		if (!trend->columns[i].count)
			continue;
		json__open(json, NULL, '[');
		json__unsigned(json, NULL, i);
		json__real(json, NULL, trend->columns[i].highest);
		json__real(json, NULL, trend->columns[i].last);
		json__close(json, ']');
	}
	json__close(json, ']');
	json__close(json, '}');
}

static int find_trends(struct trends *trends, const struct stats *stats, struct timeline *played,
		       struct trace_reader *reader)
{
	const struct observer observer = trends__observer(trends);
	struct timeline *replay;
	int err;

	for (size_t i = 0; i < MIN(stats->spans.count, (size_t)MAX_ROWS); i++)
		if (stats->spans.items[i]->durations.count > 1 &&
		    trends->tasks.count < MAX_TASK_TRENDS)
			trends__follow_task(trends, stats->spans.items[i]);
	if (!trends->tasks.count)
		return 0;
	vec_for_each(row, &stats->counters.rows)
		if ((*row)->samples > 1 && trends->counters.count < MAX_COUNTER_TRENDS)
			trends__follow_counter(trends, *row);
	replay = timeline__new_replay(played);
	timeline__ignore_stacks(replay);
	err = timeline__play(replay, reader, &observer);
	timeline__free(replay);
	return err;
}

int put_page_tasks(struct json *json, struct stats *stats, const struct filter *filter,
		   struct timeline *played, struct trace_reader *reader)
{
	const struct trace_summary *summary = timeline__summary(played);
	s64 origin = summary->start, length = summary->end - origin;
	struct trends trends = { origin + MIN(filter->from, length),
				 origin + MIN(filter->to ?: length, length), filter };
	size_t shown = MIN(stats->spans.count, (size_t)MAX_ROWS);
	int err = find_trends(&trends, stats, played, reader);

	json__open(json, "tasks", '[');
	for (size_t i = 0; i < shown; i++)
		put_task(json, stats->spans.items[i],
			 trends__of_task(&trends, stats->spans.items[i]->label), origin);
	json__close(json, ']');
	json__unsigned(json, "tasks_left_out", stats->spans.count - shown);
	json__open(json, "counters", '[');
	vec_for_each(row, &stats->counters.rows)
		if (trends__of_counter(&trends, (*row)->label))
			put_counter(json, *row, trends__of_counter(&trends, (*row)->label));
	json__close(json, ']');
	json__open(json, "trends", '{');
	json__signed(json, "from_ns", trends.start - origin);
	json__signed(json, "to_ns", trends.end - origin);
	json__unsigned(json, "columns", TREND_COLUMNS);
	json__close(json, '}');
	trends__free(&trends);
	return err;
}
