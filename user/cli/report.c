// SPDX-License-Identifier: BSD-3-Clause
/* The options of `report`, and the order of its sections. */
#include "cli/reading.h"
#include "cli/report_rows.h"
#include "cli/report_sections.h"
#include "export/page.h"
#include "util/log.h"
#include "util/units.h"

struct report_options {
	bool as_json;
	bool as_csv;
	const char *html_path;
	bool only_counters;
	struct breakdown_options split;
	struct report_view view;
	const char *sort, *limit; /* as typed */
};

struct report {
	struct stats stats;
	struct breakdown breakdown;
	struct report_rows tasks;
	struct report_rows split; /* empty unless asked for */
};

static void print_json(struct output *out, struct report *report)
{
	struct stats *stats = &report->stats;
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	put_rows(&json, "tasks", &report->tasks);
	if (breakdown_options__splits(&report->split.split))
		put_rows(&json, "breakdown", &report->split);
	put_tally(&json, "markers", &stats->markers);
	put_tally(&json, "groups", &stats->groups);
	put_relations(&json, &stats->relations);
	put_counters(&json, &stats->counters);
	put_histograms(&json, &stats->histograms);
	put_heaps(&json, &stats->allocations);
	json__end_line(&json);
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

static void print_tables(struct reading *reading, struct stats *stats, struct report_rows *rows)
{
	struct output *out = &reading->out;
	bool printed = rows->shown.count;

	if (printed)
		print_rows(out, rows);
	printed = print_tally(out, "MARKER", &stats->markers, printed);
	printed = print_tally(out, "TASK GROUP", &stats->groups, printed);
	printed = print_relations(out, &stats->relations, printed);
	printed = print_counters(out, &stats->counters, printed);
	printed = print_histograms(out, &stats->histograms, printed);
	printed = print_heaps(out, &stats->allocations, printed);
	if (!printed)
		output__text(out, why_empty(reading));
}

static void print_report(struct reading *reading, struct report *report,
			 const struct report_options *options)
{
	bool is_split = breakdown_options__splits(&options->split);
	struct report_rows *rows = is_split ? &report->split : &report->tasks;
	struct output *out = &reading->out;

	if (options->as_json)
		print_json(out, report);
	else if (options->as_csv && options->only_counters)
		write_counters_csv(out, &report->stats.counters);
	else if (options->as_csv)
		write_rows_csv(out, rows);
	else if (options->only_counters)
		print_counters(out, &report->stats.counters, false);
	else if (!is_split && !options->split.task && !options->view.histograms)
		print_tables(reading, &report->stats, rows);
	else if (rows->shown.count)
		print_rows(out, rows);
	else if (!report->stats.spans.count)
		output__text(out, why_empty(reading));
}

static void warn_of_misses(const struct report *report, const struct report_options *options)
{
	const struct breakdown *breakdown = &report->breakdown;
	struct output keys;

	if (options->only_counters && !report->stats.counters.rows.count)
		log_warning("found no counter samples");
	if (options->split.task && !report->tasks.shown.count)
		log_warning("no task matches '%s'; 'seatrace report' lists the names",
			    options->split.task);
	if (!options->split.argument || breakdown->found_argument || !breakdown->roots.count)
		return;
	output__open_memory(&keys);
	vec_for_each(key, &breakdown->other_keys) {
		output__text(&keys, key == breakdown->other_keys.items ? "; try " : ", ");
		output__name(&keys, *key);
	}
	output__char(&keys, '\0');
	log_warning("no task has the argument '%s'%s", options->split.argument,
		    breakdown->other_keys.count ? keys.buffer : ", or any other");
	output__discard(&keys);
}

static int run_report(struct reading *reading, const struct report_options *options)
{
	struct report report = { .breakdown.options = options->split };
	const struct observer observer =
		breakdown_options__splits(&options->split)
			? breakdown__observer(&report.breakdown, &report.stats)
			: stats__observer(&report.stats);
	int err = timeline__play(reading->timeline, reading->reader, &observer);

	stats__sort(&report.stats);
	report_rows__of_stats(&report.tasks, &report.stats, options->split.task, &options->view);
	report_rows__of_breakdown(&report.split, &report.breakdown, &options->view);
	if (!err) {
		print_report(reading, &report, options);
		warn_of_misses(&report, options);
	}
	report_rows__free(&report.tasks);
	report_rows__free(&report.split);
	breakdown__free(&report.breakdown);
	stats__free(&report.stats);
	return err;
}

static int run_html(struct reading *reading, const char *path)
{
	struct page_options options = { .trace_path = reading->path, .filter = reading->filter };

	for (int i = 0; i < ANOMALIES; i++)
		options.anomaly_texts[i] = anomaly_words[i].text;
	return reading__open(reading, path)
		       ?: write_page(&reading->out, &options, reading->timeline, reading->reader);
}

/* Returns an exit status. */
static int check_options(struct report_options *options, const char *command)
{
	bool shapes_tasks = breakdown_options__splits(&options->split) || options->split.task ||
			    options->view.histograms || options->sort || options->limit;
	s64 limit = 0;

	if (options->html_path &&
	    (options->as_json || options->as_csv || options->only_counters || shapes_tasks))
		return usage_error(command, "--html takes only --from, --to, --pid and --domain");
	if (options->as_json && options->as_csv)
		return usage_error(command, "choose one of --json and --csv");
	if (options->split.by_caller && options->split.argument)
		return usage_error(command, "choose one of --tree and --by");
	if (options->only_counters && shapes_tasks)
		return usage_error(command,
				   "--counters shows no tasks; drop the options for those");
	if (options->split.argument && !*options->split.argument)
		return usage_error(command, "--by takes the name of an argument, such as shape");
	if (options->sort && !report_view__set_order(&options->view, options->sort))
		return usage_error(command,
				   "--sort takes count, total, self, p50, p99, max, running, "
				   "runnable, blocked, unknown, cut, name or thread, not '%s'",
				   options->sort);
	if (options->limit && !parse_integer(options->limit, 1, INT32_MAX, &limit))
		return usage_error(command, "--limit takes a number above 0, not '%s'",
				   options->limit);
	options->view.limit = limit;
	return STATUS_OK;
}

int report_main(int argc, char **argv)
{
	struct report_options options = { .view.measure = MEASURE_TOTAL };
	const struct command_option own_options[] = {
		{ "tree", .flag = &options.split.by_caller },
		{ "threads", .flag = &options.split.by_thread },
		{ "by", .value = &options.split.argument, .is_single = true },
		{ "histogram", .flag = &options.view.histograms },
		{ "counters", .flag = &options.only_counters },
		{ "task", .value = &options.split.task, .is_single = true },
		{ "sort", .value = &options.sort },
		{ "limit", 'n', .value = &options.limit },
		{ "json", .flag = &options.as_json },
		{ "csv", .flag = &options.as_csv },
		{ "html", .value = &options.html_path },
		{},
	};
	const struct command_syntax syntax = {
		.about =
			"Usage: seatrace report [FILE] [OPTION...]\n"
			"\n"
			"Shows, for each domain and name, how long its tasks, regions and frames took,\n"
			"and how much of that they spent running, runnable (waiting for a CPU) and\n"
			"blocked. SELF leaves out nested tasks. The largest total comes first.\n"
			"Markers, relations, counters, histograms, and heap use and leaks follow.",
		.options_help =
			"      --tree           A call tree: a row for each path of nested tasks\n"
			"      --threads        A row for each thread and task\n"
			"      --by ARG         A row for each value of this argument; for oneDNN, shape\n"
			"      --histogram      Also each row's distribution of durations\n"
			"      --counters       Only the counters\n"
			"      --task GLOB      Only these tasks: NAME or DOMAIN:NAME\n"
			"      --sort COLUMN    Order by self, p99, blocked, name or another column\n"
			"  -n, --limit N        Only the first N rows; in a tree, under each caller\n"
			"      --json           Print JSON, with times in nanoseconds\n"
			"      --csv            Print one table as CSV, with times in nanoseconds\n"
			"      --html OUT       Write one page, with causes, timelines and flame graphs\n",
		.examples = "  seatrace report\n"
			    "  seatrace report server.data --from 10s --domain 'db*'\n"
			    "  seatrace report --tree --task request\n"
			    "  seatrace report --by shape --sort p99 -n 10 --csv\n"
			    "  seatrace report --json | jq '.tasks[] | {name, p99_ns}'\n",
		.options = own_options,
	};
	struct reading reading;

	if (!reading__parse(&reading, &syntax, argc, argv))
		return reading__finish(&reading, 0);
	reading.status = check_options(&options, argv[0]);
	if (reading.status != STATUS_OK)
		return reading__finish(&reading, 0);
	if (options.html_path)
		return reading__finish(&reading, run_html(&reading, options.html_path));
	return reading__finish(&reading,
			       reading__open(&reading, "-") ?: run_report(&reading, &options));
}
