// SPDX-License-Identifier: BSD-3-Clause
#include "render/report_parallel.h"

#include "export/json_values.h"
#include "util/table.h"
#include "util/units.h"

#define MAX_SHOWN_RATIO 99

static u64 wait_ns(const struct team_stats *row)
{
	return row->thread_ns - row->work_ns - row->runnable_ns;
}

void put_teams(struct json *json, const struct teams *teams)
{
	json__open(json, "parallel", '[');
	vec_for_each(item, &teams->rows) {
		const struct team_stats *row = *item;

		json__open(json, NULL, '{');
		json__label(json, row->label);
		json__unsigned(json, "count", row->count);
		json__unsigned(json, "threads", row->threads);
		json__unsigned(json, "total_ns", row->total_ns);
		json__unsigned(json, "work_ns", row->work_ns);
		json__unsigned(json, "wait_ns", wait_ns(row));
		json__unsigned(json, "runnable_ns", row->runnable_ns);
		json__unsigned(json, "most_work_ns", row->most_work_ns);
		json__unsigned(json, "least_work_ns", row->least_work_ns);
		json__unsigned(json, "saving_ns", row->saving_ns);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static struct formatted format_imbalance(const struct team_stats *row)
{
	struct formatted ratio = {};

	if (row->most_work_ns / MAX_SHOWN_RATIO > row->least_work_ns)
		snprintf(ratio.text, sizeof(ratio.text), "over %d to 1", MAX_SHOWN_RATIO);
	else if (row->least_work_ns)
		snprintf(ratio.text, sizeof(ratio.text), "%.1f to 1",
			 (double)row->most_work_ns / (double)row->least_work_ns);
	return ratio;
}

static void add_rows(struct table *table, void *context)
{
	const struct teams *teams = context;

	vec_for_each(item, &teams->rows) {
		const struct team_stats *row = *item;
		u64 all = MAX(row->thread_ns, 1U);

		table__cell(table, format_count(row->count).text);
		table__cell(table, format_count(row->threads).text);
		table__cell(table, format_duration((s64)row->total_ns).text);
		table__cell(table, format_share(row->work_ns, all).text);
		table__cell(table, format_share(wait_ns(row), all).text);
		table__cell(table, format_share(row->runnable_ns, all).text);
		table__cell(table, format_imbalance(row).text);
		table__cell(table, format_duration((s64)row->saving_ns).text);
		table__cell(table, row->label->name);
	}
}

bool print_teams(struct output *out, struct teams *teams, bool follows_table)
{
	static const struct column columns[] = {
		{ .title = "COUNT" },
		{ .title = "THREADS" },
		{ .title = "TOTAL" },
		{ .title = "WORK" },
		{ .title = "WAIT" },
		{ .title = "RUNNABLE" },
		{ .title = "IMBALANCE" },
		{ .title = "SAVING" },
		{ .title = "PARALLEL REGION", .left = true },
	};

	if (!teams->rows.count)
		return follows_table;
	if (follows_table)
		output__char(out, '\n');
	print_table(out, columns, ARRAY_SIZE(columns), add_rows, teams);
	output__text(out,
		     "\nIMBALANCE: the work of the busiest thread, to that of the least busy.\n"
		     "SAVING: by how much TOTAL would shrink if all had equal work.\n");
	return true;
}
