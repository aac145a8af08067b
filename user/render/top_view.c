// SPDX-License-Identifier: BSD-3-Clause
#include "render/top_view.h"

#include "export/words.h"
#include "render/cells.h"
#include "render/losses.h"
#include "render/process_view.h"
#include "render/reason_view.h"
#include "util/json.h"
#include "util/log.h"
#include "util/screen.h"
#include "util/units.h"

#define OPEN_ROWS 10
#define PRINTED_PROCESSES ((struct process_limits){ 10, 5 })
/* A narrower screen does without COUNT, TOTAL, MOSTLY and DOMAIN. */
#define WIDE_COLUMNS 110
/* The heading and the keys; and for each table, a blank line and the titles. */
#define TOP_LINES 2
#define TABLE_LINES 2

struct view {
	const struct snapshot *snapshot;
	size_t rows, open_rows; /* how many to show */
	bool is_narrow;
	struct process_limits processes;
};

static double rate_of(const struct snapshot *snapshot, u64 count)
{
	return (double)count * NS_PER_S / (double)MAX(snapshot->end - snapshot->start, 1);
}

static void put_row(struct json *json, const struct snapshot *snapshot,
		    const struct snapshot_row *row)
{
	json__open(json, NULL, '{');
	json__string(json, "domain", row->domain);
	json__string(json, "name", row->name);
	json__unsigned(json, "count", row->count);
	json__real(json, "per_second", rate_of(snapshot, row->count));
	json__unsigned(json, "total_ns", row->total_ns);
	json__unsigned(json, "self_ns", row->self_ns);
	json__unsigned(json, "p50_ns", row->p50_ns);
	json__unsigned(json, "p99_ns", row->p99_ns);
	json__unsigned(json, "max_ns", row->max_ns);
	for (int state = 0; state < THREAD_STATES; state++)
		json__unsigned(json, state_time_key(state), row->state_ns[state]);
	json__unsigned(json, "cut", row->cut);
	put_reasons(json, &row->reasons);
	json__close(json, '}');
}

static void put_open(struct json *json, const struct snapshot_open *span)
{
	json__open(json, NULL, '{');
	json__string(json, "domain", span->domain);
	json__string(json, "name", span->name);
	json__unsigned(json, "pid", span->pid);
	json__unsigned(json, "tid", span->tid);
	json__string(json, "thread", span->thread_name);
	json__string(json, "state", thread_state_word(span->state));
	json__signed(json, "open_ns", span->open_ns);
	json__close(json, '}');
}

void put_snapshot(struct output *out, const struct snapshot *snapshot)
{
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	json__signed(&json, "from_ns", snapshot->start);
	json__signed(&json, "to_ns", snapshot->end);
	json__open(&json, "tasks", '[');
	vec_for_each(row, &snapshot->rows)
		put_row(&json, snapshot, row);
	json__close(&json, ']');
	json__unsigned(&json, "open_count", snapshot->open_count);
	json__open(&json, "open", '[');
	vec_for_each(span, &snapshot->open)
		put_open(&json, span);
	json__close(&json, ']');
	put_processes(&json, &snapshot->processes, ALL_PROCESSES);
	json__open(&json, "lost", '{');
	for (int what = 0; what < LOSS_KINDS; what++)
		json__unsigned(&json, loss_word(what), snapshot->lost[what]);
	json__close(&json, '}');
	json__end_line(&json);
}

static struct formatted format_rate(double rate)
{
	struct formatted result;

	if (rate >= 100)
		return format_count((u64)llround(rate));
	snprintf(result.text, sizeof(result.text), rate < 1 ? "%.2g" : "%.1f", rate);
	return result;
}

static void add_row(struct table *table, const struct view *view, const struct snapshot_row *row)
{
	const u64 times[] = { row->p50_ns, row->p99_ns, row->max_ns };
	u64 unknown = row->state_ns[STATE_UNKNOWN];

	table__cell(table, format_rate(rate_of(view->snapshot, row->count)).text);
	table__cell(table, view->is_narrow ? "" : format_count(row->count).text);
	table__cell(table, row->cut ? format_count(row->cut).text : "");
	table__cell(table, view->is_narrow ? "" : format_duration((s64)row->total_ns).text);
	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		table__cell(table, row->count ? format_duration((s64)times[i]).text : "");
	for (int state = 0; state < THREAD_STATES; state++) {
		bool is_shown = state == STATE_UNKNOWN ? unknown > 0 : unknown < row->total_ns;

		table__cell(table,
			    is_shown ? format_share(row->state_ns[state], row->total_ns).text : "");
	}
	table__cell(table, view->is_narrow ? "" : format_reasons(&row->reasons, 1).text);
	table__cell(table, view->is_narrow ? "" : row->domain);
	add_task_cell(table, row->name);
}

static void add_rows(struct table *table, void *context)
{
	const struct view *view = context;

	for (size_t i = 0; i < view->rows; i++)
		add_row(table, view, &view->snapshot->rows.items[i]);
}

static void add_open_rows(struct table *table, void *context)
{
	const struct view *view = context;

	for (size_t i = 0; i < view->open_rows; i++) {
		const struct snapshot_open *span = &view->snapshot->open.items[i];

		table__cell(table, format_duration(span->open_ns).text);
		table__cell(table,
			    span->state == STATE_UNKNOWN ? "" : thread_state_word(span->state));
		add_id_cell(table, span->tid);
		table__cell(table, span->thread_name);
		table__cell(table, view->is_narrow ? "" : span->domain);
		add_task_cell(table, span->name);
	}
}

static void print_tables(struct output *out, struct view *view)
{
	static const struct column columns[] = {
		{ .title = "RATE/S" },
		{ .title = "COUNT", .optional = true },
		{ .title = "CUT", .optional = true },
		{ .title = "TOTAL", .optional = true },
		{ .title = "P50" },
		{ .title = "P99" },
		{ .title = "MAX" },
		{ .title = "RUNNING" },
		{ .title = "RUNNABLE" },
		{ .title = "BLOCKED" },
		{ .title = "UNKNOWN", .optional = true },
		{ .title = "MOSTLY", .left = true, .optional = true },
		{ .title = "DOMAIN", .left = true, .optional = true },
		{ .title = "NAME", .left = true },
	};
	static const struct column open_columns[] = {
		{ .title = "OPEN FOR" },
		{ .title = "NOW", .left = true },
		{ .title = "TID" },
		{ .title = "THREAD", .left = true },
		{ .title = "DOMAIN", .left = true, .optional = true },
		{ .title = "NAME", .left = true },
	};

	if (view->rows) {
		output__char(out, '\n');
		print_table(out, columns, ARRAY_SIZE(columns), add_rows, view);
	}
	if (view->open_rows) {
		output__char(out, '\n');
		print_table(out, open_columns, ARRAY_SIZE(open_columns), add_open_rows, view);
	}
	if (count_process_rows(&view->snapshot->processes, view->processes)) {
		output__char(out, '\n');
		print_processes(out, &view->snapshot->processes, view->processes);
	}
}

static void print_heading(struct output *out, const struct snapshot *snapshot)
{
	u64 ended = 0, lost = lost_of_any_kind(snapshot->lost);

	vec_for_each(row, &snapshot->rows)
		ended += row->count;
	output__printf(out, "%.3f to %.3f s: %s ended, %s open, %s events lost\n",
		       (double)snapshot->start / NS_PER_S, (double)snapshot->end / NS_PER_S,
		       format_count(ended).text, format_count(snapshot->open_count).text,
		       lost ? format_count(lost).text : "no");
}

void print_snapshot(struct output *out, const struct snapshot *snapshot)
{
	print_heading(out, snapshot);
	print_tables(out, &(struct view){ snapshot, snapshot->rows.count,
					  MIN(snapshot->open.count, OPEN_ROWS), false,
					  PRINTED_PROCESSES });
}

static void print_keys(struct output *out, const struct snapshot_order *chosen, bool is_paused)
{
	output__printf(out, "q quit  p %s ", is_paused ? "[paused]" : "pause");
	for (const struct snapshot_order *order = snapshot_orders; order->word; order++)
		output__printf(out, order == chosen ? " [%c %s]" : " %c %s", order->key,
			       order->word);
	output__char(out, '\n');
}

/* As many processes as fit, and then as many threads of each. */
static struct process_limits fit_processes(const struct process_list *list, size_t room)
{
	struct process_limits limits = { room, room };

	while (limits.threads && count_process_rows(list, limits) > room)
		limits.threads--;
	return limits;
}

/* Each table gets a third of the room, and whatever the others do not need. */
static void share_room(struct view *view, size_t lines)
{
	const struct snapshot *snapshot = view->snapshot;
	size_t threads = count_process_rows(&snapshot->processes, ALL_PROCESSES);
	size_t tables = !!snapshot->rows.count + !!snapshot->open.count + !!threads;
	size_t room = lines - MIN(lines, TOP_LINES + TABLE_LINES * tables);
	size_t for_threads = MIN(threads, room / 3);

	view->rows =
		MIN(snapshot->rows.count, room - for_threads - MIN(snapshot->open.count, room / 3));
	view->open_rows = MIN(snapshot->open.count, room - view->rows - for_threads);
	view->processes = fit_processes(&snapshot->processes, room - view->rows - view->open_rows);
}

void draw_snapshot(const struct snapshot *snapshot, const struct snapshot_order *order,
		   bool is_paused)
{
	struct screen_size size = screen__size();
	struct view view = { snapshot, .is_narrow = size.columns < WIDE_COLUMNS };
	struct output out;

	share_room(&view, size.rows);
	output__open_memory(&out);
	out.color = stream_wants_color(stdout);
	if (snapshot->end)
		print_heading(&out, snapshot);
	else
		output__text(&out, "Waiting for the first interval\n");
	print_keys(&out, order, is_paused);
	print_tables(&out, &view);
	screen__draw(out.buffer, out.next - out.buffer);
	output__discard(&out);
}
