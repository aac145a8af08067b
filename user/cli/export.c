// SPDX-License-Identifier: BSD-3-Clause
#include "export/export.h"
#include "cli/reading.h"
#include "export/folded.h"
#include "export/otlp.h"
#include "export/otlp_bookmark.h"
#include "export/sqlite.h"
#include "render/sentences.h"
#include "timeline/value.h"
#include "util/log.h"
#include "util/units.h"

/* The help's list of formats is broken at the first space beyond this. */
#define NAMES_WIDTH 38

struct format {
	const char *name;
	export_fn *write; /* NULL for OTLP, which may have no file to write */
	bool is_binary;
	const char *use;
	const char *endings[3]; /* of file names that promise this format */
	bool is_finite_only;	/* a counter's track needs a scale */
};

/* The first is the default. */
static const struct format formats[] = {
	{ "perfetto", export_perfetto, true, "open it at https://ui.perfetto.dev",
	  .is_finite_only = true },
	{ "chrome",
	  export_chrome,
	  false,
	  "open it at https://ui.perfetto.dev or chrome://tracing",
	  { ".json" },
	  .is_finite_only = true },
	{ "systrace", export_systrace, false, "open it at https://ui.perfetto.dev",
	  .is_finite_only = true },
	{ "sqlite",
	  export_sqlite,
	  true,
	  "query it with sqlite3, starting from the view 'tasks'",
	  { ".db", ".sqlite", ".sqlite3" } },
	{ "dot", export_dot, false, "draw it with Graphviz's dot -Tsvg", { ".dot", ".gv" } },
	{ "folded",
	  export_folded,
	  false,
	  "open it in a flame graph tool; it counts nanoseconds",
	  { ".folded" } },
	{ "pprof", export_pprof, true, "open it with go tool pprof", { ".pprof" } },
	{ "otlp", NULL, false, "it holds OTLP traces as lines of JSON", { ".jsonl", ".otlp" } },
};

static const char *const graph_names[FLAME_KINDS] = { "tasks", "samples", "blocked" };

/* FLAME_KINDS if there is none of that name. */
static enum flame_kind find_graph(const char *name)
{
	enum flame_kind kind = 0;

	while (kind < FLAME_KINDS && strcmp(name, graph_names[kind]) != 0)
		kind++;
	return kind;
}

static const struct format *find_format(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (strcmp(name, formats[i].name) == 0)
			return &formats[i];
	return NULL;
}

/* Without -f, a name such as trace.json gets the default too, which its reader will refuse. */
static void warn_of_ending(const char *path)
{
	const char *ending = strrchr(path, '.') ?: "";

	for (const struct format *each = formats; each < formats + ARRAY_SIZE(formats); each++)
		for (size_t i = 0; i < ARRAY_SIZE(each->endings) && each->endings[i]; i++)
			if (!strcmp(ending, each->endings[i]))
				log_warning(
					"%s is in the format %s, whatever its name; did you mean -f %s?",
					path, formats[0].name, each->name);
}

/* For free(). */
static char *format_names(void)
{
	char *names = xstrdup(formats[0].name);

	for (size_t i = 1; i < ARRAY_SIZE(formats); i++) {
		char *longer = xasprintf("%s, %s", names, formats[i].name);

		free(names);
		names = longer;
	}
	return names;
}

/* The command's own options. */
struct export_options {
	const char *format_name, *path, *graph, *bookmark;
	bool wants_command_line, only_outliers;
};

static bool goes_to_receiver(const struct export_options *options)
{
	return !options->path || is_url(options->path);
}

static int export_spans(struct reading *reading, const struct export_options *options)
{
	struct otlp_options otlp = { .print_cause = print_cause,
				     .only_outliers = options->only_outliers };
	struct bookmark bookmark = { .fd = -1 };
	int err = 0;

	if (goes_to_receiver(options))
		err = otlp_http__new(options->path, &otlp.http);
	else
		otlp.out = &reading->out;
	if (!err && options->bookmark)
		err = bookmark__open(&bookmark, options->bookmark);
	if (!err)
		err = reading__open(reading, otlp.http ? "-" : options->path);
	otlp.filter = reading->filter;
	otlp.sent_from = bookmark.from;
	otlp.sent_to = bookmark.to;
	if (!err)
		err = export_otlp(reading->timeline, reading->reader, &otlp);
	/* The bookmark moves only once the spans are safe. */
	if (!err)
		err = otlp.http ? otlp_http__finish(otlp.http) : output__close(otlp.out);
	if (!err && options->bookmark)
		err = bookmark__advance(&bookmark, timeline__summary(reading->timeline),
					&reading->filter);
	close_fd(&bookmark.fd);
	otlp_http__free(otlp.http);
	return err;
}

static void count_if_not_finite(void *count, const struct point *point)
{
	*(u64 *)count +=
		point->kind == POINT_COUNTER && !number__is_finite(value__number(&point->value, 0));
}

static int write_trace(struct reading *reading, const struct format *format)
{
	u64 left_out = 0;
	int err;

	if (format->is_finite_only)
		timeline__observe(reading->timeline,
				  &(struct observer){ &left_out, .point = count_if_not_finite });
	err = format->write(reading->timeline, reading->reader, &reading->out);
	if (!err && left_out)
		log_warning(
			"counter samples that are NaN or infinite, and left out: %s; 'seatrace dump' has them",
			format_count(left_out).text);
	return err;
}

static int export_trace(struct reading *reading, const struct format *format,
			const struct export_options *options)
{
	int err;

	if (!format->write)
		return export_spans(reading, options);
	err = reading__open(reading, options->path);
	if (err)
		return err;
	if (format->is_binary && isatty(reading->out.fd))
		return fail(
			EINVAL,
			"%s is a binary format, and the output is a terminal; name a file with -o",
			format->name);
	if (options->graph)
		return export_folded_graph(reading->timeline, reading->reader, &reading->out,
					   find_graph(options->graph));
	if (options->wants_command_line)
		return export_sqlite_with_command_line(reading->timeline, reading->reader,
						       &reading->out);
	return write_trace(reading, format);
}

static const char *find_conflict(const struct format *format, const struct export_options *options)
{
	bool is_otlp = !format->write;

	if (options->graph && format->write != export_folded)
		return "--graph goes with -f folded";
	if (options->wants_command_line && format->write != export_sqlite)
		return "--command-line goes with -f sqlite; no other format holds the command";
	if ((options->only_outliers || options->bookmark) && !is_otlp)
		return "--outliers and --bookmark go with -f otlp";
	if (!options->path && !is_otlp)
		return "name the output with -o, as in -o trace.pftrace";
	if (!options->path && !otlp_http__has_endpoint_variable())
		return "name a file or a URL with -o, as in -o http://collector:4318, or set OTEL_EXPORTER_OTLP_ENDPOINT";
	if (goes_to_receiver(options) && !is_otlp)
		return "only -f otlp can go to a URL; add that, or name a file with -o";
	return NULL;
}

/* Returns an exit status. */
static int check_options(const char *command, const struct format *format,
			 const struct export_options *options)
{
	const char *conflict = find_conflict(format, options);

	if (format->write == export_folded && options->graph &&
	    find_graph(options->graph) == FLAME_KINDS)
		return usage_error(command,
				   "unknown graph '%s'; choose from: samples, blocked, tasks",
				   options->graph);
	return conflict ? usage_error(command, "%s", conflict) : STATUS_OK;
}

int export_main(int argc, char **argv)
{
	struct export_options options = {};
	char *names = format_names();
	const char *second_line = strchr(names + NAMES_WIDTH, ' ');
	char *options_help = xasprintf(
		"  -o, --output OUT     Where to write; - is standard output. For otlp also a\n"
		"                       URL, by default $OTEL_EXPORTER_OTLP_ENDPOINT\n"
		"  -f, --format FORMAT  One of: %.*s\n"
		"                       %s. The default is %s\n"
		"      --graph WHAT     For folded: samples, blocked or tasks. The default is\n"
		"                       the first of these that the trace has\n"
		"      --command-line   For sqlite: the command's arguments, secrets included\n"
		"      --outliers       For otlp: only the slow instances\n"
		"      --bookmark FILE  For otlp: leave out what the last export with this FILE\n"
		"                       covered, as when dumps overlap\n",
		(int)(second_line - names), names, second_line + 1, formats[0].name);
	const struct command_syntax syntax = {
		.about = "Usage: seatrace export [FILE] -o OUT [OPTION...]\n"
			 "\n"
			 "Converts a trace for another viewer. OUT appears only once it is whole.",
		.options_help = options_help,
		.examples = "  seatrace export -o server.pftrace\n"
			    "  seatrace export -f sqlite -o server.db\n"
			    "  seatrace export -f dot -o - | dot -Tsvg > tasks.svg\n"
			    "  seatrace export -f otlp --outliers -o http://collector:4318\n"
			    "  seatrace export long.data --from 60s --to 62s -o part.pftrace\n",
		.operand_advice = "the output goes after -o",
		.options =
			(struct command_option[]){
				{ "output", 'o', .value = &options.path },
				{ "format", 'f', .value = &options.format_name },
				{ "graph", .value = &options.graph },
				{ "command-line", .flag = &options.wants_command_line },
				{ "outliers", .flag = &options.only_outliers },
				{ "bookmark", .value = &options.bookmark },
				{} },
	};
	const struct format *format = NULL;
	struct reading reading;
	int err = 0, status;

	if (reading__parse(&reading, &syntax, argc, argv)) {
		format = options.format_name ? find_format(options.format_name) : formats;
		if (format)
			reading.status = check_options(argv[0], format, &options);
		else
			reading.status =
				usage_error(argv[0], "unknown format '%s'; choose from: %s",
					    options.format_name, names);
		if (format && !reading.status)
			err = export_trace(&reading, format, &options);
	}
	status = reading__finish(&reading, err);
	if (status == STATUS_OK && format && !goes_to_receiver(&options) &&
	    strcmp(options.path, "-") != 0) {
		log_note("wrote %s; %s", options.path, format->use);
		if (!options.format_name)
			warn_of_ending(options.path);
	}
	free(options_help);
	free(names);
	return status;
}
