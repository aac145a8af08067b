// SPDX-License-Identifier: BSD-3-Clause
/* The tasks, for a terminal. */
#include "render/cells.h"
#include "render/reason_view.h"
#include "render/report_rows.h"
#include "util/units.h"

#define INDENT 2
#define REASONS_OF_ROW 5

static void add_share(struct table *table, u64 part, u64 total)
{
	table__cell(table, total ? format_share(part, total).text : "");
}

static void add_times(struct table *table, struct breakdown_row *row)
{
	struct span_stats *stats = &row->stats;
	u64 total = span_stats__total(stats), unknown = stats->state_ns[STATE_UNKNOWN];

	table__cell(table, format_count(stats->durations.count).text);
	table__cell(table, stats->cut ? format_count(stats->cut).text : "");
	for (enum measure measure = MEASURE_TOTAL; measure <= MEASURE_MAX; measure++) {
		bool is_known = stats->durations.count && row__has(row, measure);

		table__cell(table,
			    is_known ? format_duration((s64)row__measure(row, measure)).text : "");
	}
	/* Where nothing is known, 0% running would be a claim. */
	for (int state = 0; state < STATE_UNKNOWN; state++)
		add_share(table, stats->state_ns[state], unknown < total ? total : 0);
	add_share(table, unknown, unknown ? total : 0);
}

static void add_thread(struct table *table, const struct thread *thread)
{
	if (thread) {
		add_id_cell(table, thread->process->pid);
		add_id_cell(table, thread->tid);
	} else {
		table__cell(table, "");
		table__cell(table, "");
	}
	table__cell(table, thread ? thread->name : "");
}

static void add_identity(struct table *table, const struct report_rows *rows,
			 const struct breakdown_row *row)
{
	const struct label *label = row->stats.label;
	char *task = task_name_for_table(label->name);
	char *name = xasprintf("%*s%s%s", (int)row->depth * INDENT, "", task,
			       row->is_rest ? " (rest)" : "");

	add_thread(table, row->thread);
	/* A frame is named after its domain, which would fill the line twice. */
	table__cell(table, label->domain == label->name ? "(same)" : label->domain);
	table__cell(table, name);
	if (rows->split.argument)
		table__cell(table, row->value ?: "");
	free(name);
	free(task);
}

static void add_rows(struct table *table, void *context)
{
	const struct report_rows *rows = context;

	vec_for_each(row, &rows->shown) {
		add_times(table, *row);
		add_identity(table, rows, *row);
	}
}

static void add_reason_rows(struct table *table, void *context)
{
	const breakdown_rows *rows = context;

	vec_for_each(row, rows) {
		struct reason_split split = span_stats__reasons(&(*row)->stats);

		table__cell(table, (*row)->stats.label->domain);
		add_task_cell(table, (*row)->stats.label->name);
		table__cell(table, format_reasons(&split, REASONS_OF_ROW).text);
	}
}

void print_reasons(struct output *out, const struct report_rows *rows, size_t most)
{
	static const struct column columns[] = {
		{ .title = "DOMAIN", .left = true },
		{ .title = "NAME", .left = true },
		{ .title = "TIME BY REASON", .left = true },
	};
	breakdown_rows telling = {};

	vec_for_each(row, &rows->shown)
		if ((*row)->stats.reasons && telling.count < most)
			vec_push(&telling, *row);
	if (telling.count) {
		output__char(out, '\n');
		print_table(out, columns, ARRAY_SIZE(columns), add_reason_rows, &telling);
	}
	vec_free(&telling);
}

static void print_notes(struct output *out, const struct report_rows *rows)
{
	bool any_cut = false, any_unknown = false, any_rest = false;

	vec_for_each(row, &rows->shown) {
		any_cut |= (*row)->stats.cut != 0;
		any_unknown |= (*row)->stats.state_ns[STATE_UNKNOWN] != 0;
		any_rest |= (*row)->is_rest;
	}
	if (any_cut || any_unknown || any_rest || rows->left_out)
		output__char(out, '\n');
	if (any_cut)
		output__text(
			out,
			"CUT: instances whose start or end was not seen. They are in no other column.\n");
	if (any_unknown)
		output__text(
			out,
			"UNKNOWN: time with no scheduler data, or that belongs to no one thread.\n");
	if (any_rest)
		output__text(
			out,
			"(rest): instances beyond the limits on rows and depth. --task narrows the report.\n");
	if (rows->left_out)
		output__printf(out, "Rows left out by --limit: %s\n",
			       format_count(rows->left_out).text);
}

static void add_bin_rows(struct table *table, void *context)
{
	const struct duration_bins *bins = context;
	u64 tallest = 0;

	for (u32 i = 0; i < bins->count; i++)
		tallest = MAX(tallest, bins->bins[i].count);
	for (u32 i = 0; i < bins->count; i++) {
		const struct duration_bin *bin = &bins->bins[i];

		table__cell(table, format_duration((s64)bin->from).text);
		table__cell(table, format_duration((s64)MIN(bin->to, INT64_MAX)).text);
		table__cell(table, format_count(bin->count).text);
		table__bar(table, (double)bin->count / (double)tallest);
	}
}

static void print_detail(struct output *out, const char *before, const char *name)
{
	output__text(out, before);
	output__name(out, name);
}

static void print_durations(struct output *out, const struct breakdown_row *row)
{
	static const struct column columns[] = {
		{ .title = "FROM" },
		{ .title = "BELOW" },
		{ .title = "COUNT" },
		{ .title = "RELATIVE", .left = true },
	};
	struct duration_bins bins;

	if (!row__bin(row, &bins) || !bins.count)
		return;
	print_detail(out, "\nDurations of ", row->stats.label->domain);
	print_detail(out, ":", row->stats.label->name);
	if (row->caller)
		print_detail(out, " in ", row->caller->stats.label->name);
	if (row->value)
		print_detail(out, " with ", row->value);
	if (row->thread)
		output__printf(out, " on thread %u", row->thread->tid);
	if (row->is_rest)
		output__text(out, " (rest)");
	if (row->stats.cut)
		output__printf(out, ", without %s cut", format_count(row->stats.cut).text);
	output__char(out, '\n');
	print_table(out, columns, ARRAY_SIZE(columns), add_bin_rows, &bins);
}

void print_rows(struct output *out, struct report_rows *rows)
{
	static const struct column columns[] = {
		{ .title = "COUNT" },
		{ .title = "CUT", .optional = true },
		{ .title = "TOTAL" },
		{ .title = "SELF" },
		{ .title = "P50" },
		{ .title = "P99" },
		{ .title = "MAX" },
		{ .title = "RUNNING" },
		{ .title = "RUNNABLE" },
		{ .title = "BLOCKED" },
		{ .title = "UNKNOWN", .optional = true },
		{ .title = "PID", .optional = true },
		{ .title = "TID", .optional = true },
		{ .title = "THREAD", .left = true, .optional = true },
		{ .title = "DOMAIN", .left = true },
		{ .title = "NAME", .left = true },
		{ .title = "VALUE", .left = true },
	};

	print_table(out, columns, ARRAY_SIZE(columns) - !rows->split.argument, add_rows, rows);
	print_notes(out, rows);
	if (rows->view->histograms)
		vec_for_each(row, &rows->shown)
			print_durations(out, *row);
}
