// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats.h"
#include "cli/reading.h"
#include "cli/report_sections.h"
#include "export/json_values.h"
#include "export/words.h"
#include "util/table.h"
#include "util/units.h"

static void put_span_row(struct json *json, struct span_stats *row)
{
	json__open(json, NULL, '{');
	json__label(json, row->label);
	json__unsigned(json, "count", row->durations.count);
	json__unsigned(json, "total_ns", span_stats__total(row));
	json__unsigned(json, "self_ns", row->self_ns);
	json__unsigned(json, "p50_ns", distribution__percentile(&row->durations, 50));
	json__unsigned(json, "p99_ns", distribution__percentile(&row->durations, 99));
	json__unsigned(json, "max_ns", row->durations.max);
	for (int state = 0; state < THREAD_STATES; state++)
		json__unsigned(json, state_time_key(state), row->state_ns[state]);
	json__unsigned(json, "cut", row->cut);
	json__close(json, '}');
}

static void put_tally(struct json *json, const char *key, struct point_tally *tally)
{
	json__open(json, key, '[');
	vec_for_each(row, &tally->rows) {
		json__open(json, NULL, '{');
		json__label(json, (*row)->label);
		json__unsigned(json, "count", (*row)->count);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void print_json(struct output *out, struct stats *stats)
{
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	json__open(&json, "tasks", '[');
	vec_for_each(row, &stats->spans)
		put_span_row(&json, *row);
	json__close(&json, ']');
	put_tally(&json, "markers", &stats->markers);
	put_tally(&json, "groups", &stats->groups);
	put_relations(&json, &stats->relations);
	put_counters(&json, &stats->counters);
	put_histograms(&json, &stats->histograms);
	put_heaps(&json, &stats->allocations);
	json__end_line(&json);
}

static void add_share(struct table *table, u64 part, u64 total)
{
	table__cell(table, total ? format_share(part, total).text : "");
}

static void add_span_row(struct table *table, struct span_stats *row)
{
	u64 total = span_stats__total(row), unknown = row->state_ns[STATE_UNKNOWN];
	const u64 times[] = {
		total,
		row->self_ns,
		distribution__percentile(&row->durations, 50),
		distribution__percentile(&row->durations, 99),
		row->durations.max,
	};

	table__cell(table, format_count(row->durations.count).text);
	table__cell(table, row->cut ? format_count(row->cut).text : "");
	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		table__cell(table, row->durations.count ? format_duration((s64)times[i]).text : "");
	/* Where nothing is known, 0% running would be a claim. */
	for (int state = 0; state < STATE_UNKNOWN; state++)
		add_share(table, row->state_ns[state], unknown < total ? total : 0);
	add_share(table, unknown, unknown ? total : 0);
	/* A frame is named after its domain, which would fill the line twice. */
	table__cell(table, row->label->domain == row->label->name ? "(same)" : row->label->domain);
	table__cell(table, row->label->name);
}

static void add_span_rows(struct table *table, void *context)
{
	struct stats *stats = context;

	vec_for_each(row, &stats->spans)
		add_span_row(table, *row);
}

static void print_spans(struct output *out, struct stats *stats)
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
		{ .title = "DOMAIN", .left = true },
		{ .title = "NAME", .left = true },
	};
	bool any_cut = false, any_unknown = false;

	print_table(out, columns, ARRAY_SIZE(columns), add_span_rows, stats);
	vec_for_each(row, &stats->spans) {
		any_cut |= (*row)->cut != 0;
		any_unknown |= (*row)->state_ns[STATE_UNKNOWN] != 0;
	}
	if (any_cut || any_unknown)
		output__char(out, '\n');
	if (any_cut)
		output__text(
			out,
			"CUT: instances whose start or end was not seen. They are in no other column.\n");
	if (any_unknown)
		output__text(
			out,
			"UNKNOWN: time with no scheduler data, or that belongs to no one thread.\n");
}

static void add_point_rows(struct table *table, void *context)
{
	struct point_tally *tally = context;

	vec_for_each(row, &tally->rows) {
		table__cell(table, format_count((*row)->count).text);
		table__cell(table, (*row)->label->domain);
		table__cell(table, (*row)->label->name);
	}
}

/* Returns whether anything has been printed by now. */
static bool print_tally(struct output *out, const char *title, struct point_tally *tally,
			bool follows_table)
{
	const struct column columns[] = {
		{ .title = "COUNT" },
		{ .title = "DOMAIN", .left = true },
		{ .title = title, .left = true },
	};

	if (!tally->rows.count)
		return follows_table;
	if (follows_table)
		output__char(out, '\n');
	print_table(out, columns, ARRAY_SIZE(columns), add_point_rows, tally);
	return true;
}

static const char *why_empty(struct reading *reading)
{
	if (reading__is_filtered(reading))
		return "No ITT task matches. Widen or drop --from, --to, --pid and --domain;\n"
		       "'seatrace info' shows how long the trace is and which processes it has.\n";
	if (timeline__summary(reading->timeline)->itt_events)
		return "This trace has ITT events, but no task, region, frame or marker.\n"
		       "'seatrace dump' lists them.\n";
	return "This trace has no ITT events. The program must make ITT calls while it is recorded,\n"
	       "and must have loaded the collector: start it with 'seatrace record -- CMD', or with\n"
	       "INTEL_LIBITTNOTIFY64 set to the path of libseatrace.so.\n"
	       "'seatrace export' and 'seatrace dump' show whatever scheduler events there are.\n";
}

static void print_tables(struct reading *reading, struct stats *stats)
{
	struct output *out = &reading->out;
	bool printed = stats->spans.count;

	if (printed)
		print_spans(out, stats);
	printed = print_tally(out, "MARKER", &stats->markers, printed);
	printed = print_tally(out, "TASK GROUP", &stats->groups, printed);
	printed = print_relations(out, &stats->relations, printed);
	printed = print_counters(out, &stats->counters, printed);
	printed = print_histograms(out, &stats->histograms, printed);
	printed = print_heaps(out, &stats->allocations, printed);
	if (!printed)
		output__text(out, why_empty(reading));
}

static int report(struct reading *reading, bool as_json)
{
	struct stats stats = {};
	const struct observer observer = stats__observer(&stats);
	int err = timeline__play(reading->timeline, reading->reader, &observer);

	stats__sort(&stats);
	if (!err && as_json)
		print_json(&reading->out, &stats);
	else if (!err)
		print_tables(reading, &stats);
	stats__free(&stats);
	return err;
}

int report_main(int argc, char **argv)
{
	bool as_json = false;
	const struct command_syntax syntax = {
		.about =
			"Usage: seatrace report [FILE] [OPTION...]\n"
			"\n"
			"Shows, for each domain and name, how long its tasks, regions and frames took,\n"
			"and how much of that they spent running, runnable (waiting for a CPU) and\n"
			"blocked. SELF leaves out nested tasks. The largest total comes first.\n"
			"Markers, relations, counters, histograms, and heap use and leaks follow.",
		.options_help = "      --json           Print JSON, with times in nanoseconds\n",
		.examples = "  seatrace report\n"
			    "  seatrace report server.data --from 10s --domain 'db*'\n"
			    "  seatrace report --json | jq '.tasks[] | {name, p99_ns}'\n",
		.options = (struct command_option[]){ { "json", .flag = &as_json }, {} },
	};
	struct reading reading;

	if (!reading__parse(&reading, &syntax, argc, argv))
		return reading__finish(&reading, 0);
	return reading__finish(&reading, reading__open(&reading, "-") ?: report(&reading, as_json));
}
