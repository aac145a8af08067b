// SPDX-License-Identifier: BSD-3-Clause
/* The options of `report`, and the order of its sections. */
#include "cli/reading.h"
#include "render/losses.h"
#include "render/page.h"
#include "render/process_view.h"
#include "render/report_parallel.h"
#include "render/report_rows.h"
#include "render/report_sections.h"
#include "util/log.h"
#include "util/units.h"

/* How many rows the tables after the first have, unless --limit says otherwise. */
#define FURTHER_ROWS 15
#define THREADS_OF_PROCESS 8

struct report_options {
	bool as_json;
	bool as_csv;
	const char *html_path;
	bool wants_command_line;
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
	struct teams teams;
	struct thread_times times;
	struct process_list processes;
	struct hot_functions functions;
};

static void print_json(struct output *out, struct report *report)
{
	struct stats *stats = &report->stats;
	struct json json = { .out = out };

	json__open(&json, NULL, '{');
	put_rows(&json, "tasks", &report->tasks);
	if (breakdown_options__splits(&report->split.split))
		put_rows(&json, "breakdown", &report->split);
	put_teams(&json, &report->teams);
	put_processes(&json, &report->processes, ALL_PROCESSES);
	put_functions(&json, &report->functions, SIZE_MAX);
	json__unsigned(&json, "hidden_ns", thread_times__hidden_ns(&report->times));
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
		return "No task matches. Widen or drop --from, --to, --pid and --domain;\n"
		       "'seatrace info' shows how long the trace is and which processes it has.\n";
	return "This trace has no tasks, scheduler events or samples of its processes.\n"
	       "'seatrace info' counts what it has, and 'seatrace dump' lists that.\n";
}

/* Like the other sections, it returns whether anything has been printed by now. */
static bool print_threads(struct output *out, const struct report *report, size_t limit,
			  bool printed)
{
	const struct process_limits limits = { limit ?: FURTHER_ROWS, limit ?: THREADS_OF_PROCESS };
	size_t rows = count_process_rows(&report->processes, limits);
	size_t left_out = count_process_rows(&report->processes, ALL_PROCESSES) - rows;
	char *hidden = describe_hidden_time(&report->times);

	if (rows) {
		output__text(out, printed ? "\n" : "");
		print_processes(out, &report->processes, limits);
	}
	if (left_out)
		output__printf(out, "Less busy processes and threads, which -n can add: %s\n",
			       format_count(left_out).text);
	if (hidden)
		output__printf(out, "Unknown: %s.\n", hidden);
	free(hidden);
	if (report->functions.samples) {
		output__text(out, printed || rows ? "\n" : "");
		print_functions(out, &report->functions, limit ?: FURTHER_ROWS);
	}
	return printed || rows || report->functions.samples;
}

static void print_tables(struct reading *reading, struct report *report)
{
	size_t limit = report->tasks.view->limit;
	struct stats *stats = &report->stats;
	struct output *out = &reading->out;
	bool printed = report->tasks.shown.count;

	if (printed) {
		print_rows(out, &report->tasks);
		print_reasons(out, &report->tasks, limit ?: FURTHER_ROWS);
	}
	printed = print_teams(out, &report->teams, printed);
	printed = print_tally(out, "MARKER", &stats->markers, printed);
	printed = print_tally(out, "TASK GROUP", &stats->groups, printed);
	printed = print_relations(out, &stats->relations, printed);
	printed = print_counters(out, &stats->counters, printed);
	printed = print_histograms(out, &stats->histograms, printed);
	printed = print_heaps(out, &stats->allocations, printed);
	/* The threads are no answer to a question about a domain. */
	if (printed || !reading->filter.domain)
		printed = print_threads(out, report, limit, printed);
	if (!printed)
		output__text(out, why_empty(reading));
}

static void print_chosen_rows(struct output *out, struct report_rows *rows)
{
	print_rows(out, rows);
	if (!breakdown_options__splits(&rows->split) && !rows->view->histograms)
		print_reasons(out, rows, SIZE_MAX);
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
	else if (!report->stats.spans.count ||
		 (!is_split && !options->split.task && !options->view.histograms))
		print_tables(reading, report);
	else if (rows->shown.count)
		print_chosen_rows(out, rows);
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

static int gather(struct report *report, struct reading *reading)
{
	const struct observer split = breakdown__observer(&report->breakdown);
	const struct observer others[] = { teams__observer(&report->teams),
					   thread_times__observer(&report->times),
					   hot_functions__observer(&report->functions) };
	const struct observer tasks = stats__observer(&report->stats);
	struct timeline *timeline = reading->timeline;
	int err;

	if (breakdown_options__splits(&report->breakdown.options))
		timeline__observe(timeline, &split);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		timeline__observe(timeline, &others[i]);
	err = timeline__play(timeline, reading->reader, &tasks);
	stats__sort(&report->stats);
	teams__sort(&report->teams);
	thread_times__close(&report->times, timeline__now(timeline));
	report->processes = process_list__take(&report->times);
	hot_functions__sort(&report->functions);
	return err;
}

static int run_report(struct reading *reading, const struct report_options *options)
{
	struct report report = { .breakdown.options = options->split,
				 .times = { reading->timeline, reading->filter.from != 0 } };
	int err = gather(&report, reading);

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
	teams__free(&report.teams);
	thread_times__free(&report.times);
	process_list__free(&report.processes);
	hot_functions__free(&report.functions);
	return err;
}

static int run_html(struct reading *reading, const char *path, bool wants_command_line)
{
	struct page_options options = { .trace_path = reading->path,
					.filter = reading->filter,
					.wants_command_line = wants_command_line };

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
		return usage_error(
			command,
			"--html takes only --from, --to, --pid, --domain and --command-line");
	if (options->wants_command_line && !options->html_path)
		return usage_error(command, "--command-line goes with --html");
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
		{ "command-line", .flag = &options.wants_command_line },
		{},
	};
	const struct command_syntax syntax = {
		.about =
			"Usage: seatrace report [FILE] [OPTION...]\n"
			"\n"
			"Shows, for each domain and name, how long its tasks, regions and frames took,\n"
			"and how much of that they spent running, runnable (waiting for a CPU) and\n"
			"blocked. SELF leaves out nested tasks. The largest total comes first.\n"
			"The time by reason follows; then markers, relations, counters, histograms and\n"
			"heap use; and last the processes and threads, and their hot functions.",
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
			"      --html OUT       Write one page, with causes, timelines and flame graphs\n"
			"      --command-line   Show the command's arguments in it, secrets included\n",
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
		return reading__finish(&reading, run_html(&reading, options.html_path,
							  options.wants_command_line));
	return reading__finish(&reading,
			       reading__open(&reading, "-") ?: run_report(&reading, &options));
}
