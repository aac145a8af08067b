// SPDX-License-Identifier: BSD-3-Clause
#include "export/export.h"
#include "cli/reading.h"
#include "export/folded.h"
#include "util/log.h"

struct format {
	const char *name;
	export_fn *write;
	bool is_binary;
	const char *use;
	const char *endings[3]; /* of file names that promise this format */
};

/* The first is the default. */
static const struct format formats[] = {
	{ "perfetto", export_perfetto, true, "open it at https://ui.perfetto.dev" },
	{ "chrome",
	  export_chrome,
	  false,
	  "open it at https://ui.perfetto.dev or chrome://tracing",
	  { ".json" } },
	{ "systrace", export_systrace, false, "open it at https://ui.perfetto.dev" },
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

static int export_trace(struct reading *reading, const struct format *format, const char *graph,
			const char *path)
{
	int err = reading__open(reading, path);

	if (err)
		return err;
	if (format->is_binary && isatty(reading->out.fd))
		return fail(
			EINVAL,
			"%s is a binary format, and the output is a terminal; name a file with -o",
			format->name);
	if (graph)
		return export_folded_graph(reading->timeline, reading->reader, &reading->out,
					   find_graph(graph));
	return format->write(reading->timeline, reading->reader, &reading->out);
}

int export_main(int argc, char **argv)
{
	const char *format_name = NULL, *path = NULL, *graph = NULL;
	char *names = format_names();
	char *options_help = xasprintf(
		"  -o, --output OUT     Where to write; - is standard output\n"
		"  -f, --format FORMAT  One of: %s.\n"
		"                       The default is %s\n"
		"      --graph WHAT     For folded: samples, blocked or tasks. The default is\n"
		"                       the first of these that the trace has\n",
		names, formats[0].name);
	const struct command_syntax syntax = {
		.about = "Usage: seatrace export [FILE] -o OUT [OPTION...]\n"
			 "\n"
			 "Converts a trace for another viewer. OUT appears only once it is whole.",
		.options_help = options_help,
		.examples = "  seatrace export -o server.pftrace\n"
			    "  seatrace export -f sqlite -o server.db\n"
			    "  seatrace export -f dot -o - | dot -Tsvg > tasks.svg\n"
			    "  seatrace export long.data --from 60s --to 62s -o part.pftrace\n",
		.operand_advice = "the output goes after -o",
		.options = (struct command_option[]){ { "output", 'o', .value = &path },
						      { "format", 'f', .value = &format_name },
						      { "graph", .value = &graph },
						      {} },
	};
	const struct format *format = NULL;
	struct reading reading;
	int err = 0, status;

	if (reading__parse(&reading, &syntax, argc, argv)) {
		format = format_name ? find_format(format_name) : formats;
		if (!format)
			reading.status =
				usage_error(argv[0], "unknown format '%s'; choose from: %s",
					    format_name, names);
		else if (graph && format->write != export_folded)
			reading.status = usage_error(argv[0], "--graph goes with -f folded");
		else if (graph && find_graph(graph) == FLAME_KINDS)
			reading.status = usage_error(
				argv[0], "unknown graph '%s'; choose from: samples, blocked, tasks",
				graph);
		else if (!path)
			reading.status = usage_error(
				argv[0], "name the output with -o, as in -o trace.pftrace");
		else
			err = export_trace(&reading, format, graph, path);
	}
	status = reading__finish(&reading, err);
	if (status == STATUS_OK && format && path && strcmp(path, "-") != 0) {
		log_note("wrote %s; %s", path, format->use);
		if (!format_name)
			warn_of_ending(path);
	}
	free(options_help);
	free(names);
	return status;
}
