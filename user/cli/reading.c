// SPDX-License-Identifier: BSD-3-Clause
#include "cli/reading.h"

#include <fcntl.h>
#include <getopt.h>
#include <sys/stat.h>

#include "cli/losses.h"
#include "import/open.h"
#include "util/file.h"
#include "util/log.h"
#include "util/units.h"

enum {
	OPTION_FROM = 256,
	OPTION_TO,
	OPTION_PID,
	OPTION_DOMAIN,
	OPTION_FIRST_OWN,
};

static const struct option shared_options[] = {
	{ "from", required_argument, NULL, OPTION_FROM },
	{ "to", required_argument, NULL, OPTION_TO },
	{ "pid", required_argument, NULL, OPTION_PID },
	{ "domain", required_argument, NULL, OPTION_DOMAIN },
	{ "help", no_argument, NULL, 'h' },
	{},
};

const struct anomaly_words anomaly_words[ANOMALIES] = {
	[ANOMALY_STRAY_END] = { "stray_end", "ends whose begin is not in the trace" },
	[ANOMALY_TRUNCATED_NAME] = { "truncated_name", "names cut to the length limit" },
	[ANOMALY_TRUNCATED_VALUE] = { "truncated_value", "values cut to the size limit" },
	[ANOMALY_UNNAMED] = { "unnamed", "names that are missing from the trace" },
	[ANOMALY_TOO_DEEP] = { "too_deep", "tasks nested beyond the limit" },
	[ANOMALY_TOO_MANY_OPEN] = { "too_many_open", "spans cut because too many were open" },
	[ANOMALY_TOO_MANY_ARGUMENTS] = { "too_many_arguments", "arguments beyond a span's limit" },
	[ANOMALY_MALFORMED] = { "malformed", "events that could not be decoded" },
	[ANOMALY_OVER_BUDGET] = { "over_budget",
				  "events and blocks of names left out to bound memory" },
	[ANOMALY_TOO_MANY_BARRIERS] = { "too_many_barriers",
					"barriers forgotten to make room for others" },
};

static void print_help(const struct command_syntax *syntax)
{
	const char *file = "FILE is " DEFAULT_TRACE_PATH
			   " unless given; - is standard input. It can also be\n";

	if (syntax->reads_two)
		file = "The filters apply to both traces. One can be - for standard input, and each\n";
	printf("%s\n"
	       "%s"
	       "a folder made under INTEL_SEA_SAVE_TO, or a recording of ftrace or perf.\n"
	       "\n"
	       "Options:\n"
	       "%s"
	       "      --from TIME      Start this long after the trace does, as in 1.5s or 200ms\n"
	       "      --to TIME        Stop this long after the start of the trace\n"
	       "      --pid PID,...    Only the ITT events of these processes\n"
	       "      --domain GLOB    Only the ITT events of matching domains\n"
	       "  -h, --help           Show this help\n"
	       "\n"
	       "Examples:\n"
	       "%s",
	       syntax->about, file, syntax->options_help, syntax->examples);
}

static bool add_pids(struct reading *reading, const char *list)
{
	char *copy = xstrdup(list), *rest = copy;
	bool is_valid = true;

	while (rest && is_valid) {
		s64 pid;

		is_valid = parse_integer(strsep(&rest, ","), 1, INT32_MAX, &pid);
		if (is_valid)
			vec_push(&reading->pids, pid);
	}
	free(copy);
	reading->filter.pids = reading->pids.items;
	reading->filter.pid_count = reading->pids.count;
	return is_valid;
}

/* The value by which getopt_long knows one of a command's own options. */
static int option_key(const struct command_syntax *syntax, const struct command_option *option)
{
	return option->letter ?: OPTION_FIRST_OWN + (int)(option - syntax->options);
}

/* Returns an exit status. */
static int take_option(struct reading *reading, const struct command_syntax *syntax, int key,
		       char **argv)
{
	switch (key) {
	case OPTION_FROM:
		if (parse_duration(optarg, &reading->filter.from))
			return STATUS_OK;
		return usage_error(argv[0], "--from takes a time such as 1.5s, not '%s'", optarg);
	case OPTION_TO:
		if (parse_duration(optarg, &reading->filter.to) && reading->filter.to)
			return STATUS_OK;
		return usage_error(argv[0], "--to takes a time above 0, such as 1.5s, not '%s'",
				   optarg);
	case OPTION_PID:
		if (add_pids(reading, optarg))
			return STATUS_OK;
		return usage_error(argv[0], "--pid takes process ids such as 12,34, not '%s'",
				   optarg);
	case OPTION_DOMAIN:
		return take_once(argv[0], "domain", &reading->filter.domain);
	default:
		break;
	}
	for (const struct command_option *own = syntax->options; own->name; own++) {
		if (key != option_key(syntax, own))
			continue;
		if (own->is_single)
			return take_once(argv[0], own->name, own->value);
		if (own->value)
			*own->value = optarg;
		else
			*own->flag = true;
		return STATUS_OK;
	}
	return option_error(argv[0], key, argv);
}

static int take_operands(struct reading *reading, const struct command_syntax *syntax, int argc,
			 char **argv)
{
	const struct filter *filter = &reading->filter;

	if (syntax->reads_two && argc - optind != 2)
		return usage_error(argv[0], "%s reads two traces, OLD and NEW", argv[0]);
	if (optind < argc)
		reading->path = argv[optind++];
	if (syntax->reads_two) {
		reading->other_path = argv[optind++];
		if (strcmp(reading->path, "-") == 0 && strcmp(reading->other_path, "-") == 0)
			return usage_error(argv[0], "only one trace can come from standard input");
	}
	if (optind < argc)
		return usage_error(argv[0], "%s reads one trace, but '%s' follows '%s'; %s",
				   argv[0], argv[optind], reading->path,
				   syntax->operand_advice ?: "'seatrace merge' joins several");
	if (filter->to && filter->to <= filter->from)
		return usage_error(
			argv[0],
			"--to must be later than --from; both count from the start of the trace");
	return STATUS_OK;
}

bool reading__parse(struct reading *reading, const struct command_syntax *syntax, int argc,
		    char **argv)
{
	VEC(struct option) options = {};
	VEC(char) letters = {};
	int key;

	*reading = (struct reading){ .path = DEFAULT_TRACE_PATH };
	vec_append(&letters, ":h", 2);
	for (const struct command_option *own = syntax->options; own->name; own++) {
		vec_push(&options,
			 (struct option){ own->name, own->value ? required_argument : no_argument,
					  NULL, option_key(syntax, own) });
		if (own->letter)
			vec_push(&letters, own->letter);
		if (own->letter && own->value)
			vec_push(&letters, ':');
	}
	vec_append(&options, shared_options, ARRAY_SIZE(shared_options));
	vec_push(&letters, '\0');

	do {
		key = getopt_long(argc, argv, letters.items, options.items, NULL);
		if (key == 'h')
			print_help(syntax);
		else if (key == -1)
			reading->status = take_operands(reading, syntax, argc, argv);
		else
			reading->status = take_option(reading, syntax, key, argv);
	} while (key != -1 && key != 'h' && reading->status == STATUS_OK);

	vec_free(&options);
	vec_free(&letters);
	return key == -1 && reading->status == STATUS_OK;
}

static void stop_timeline(void *timeline)
{
	timeline__stop(timeline);
}

static int open_trace(struct reading *reading, const char *output_path)
{
	if (output_would_overwrite(reading->path, output_path))
		return fail(
			EINVAL,
			"the output would overwrite the trace that is being read, %s; choose another file",
			reading->path);
	/* `report --html server.data` is an easy slip, and a recording cannot be made again. */
	if (strcmp(output_path, "-") != 0 && is_trace_file(AT_FDCWD, output_path, 0))
		return fail(
			EEXIST,
			"the output would overwrite %s, which is a trace; to read it, give it as FILE and name another output",
			output_path);
	if (strcmp(reading->path, "-") == 0 && isatty(STDIN_FILENO))
		return fail(EINVAL, "standard input is a terminal; name a trace, or pipe one in");
	return open_as_trace(reading->path, &reading->reader);
}

int reading__open(struct reading *reading, const char *output_path)
{
	int err = open_trace(reading, output_path) ?: output__open(&reading->out, output_path);

	if (err)
		return err;
	reading->timeline = timeline__new(&reading->filter);
	reading->out.on_failure = stop_timeline;
	reading->out.context = reading->timeline;
	return 0;
}

int reading__open_second(struct reading *second, const struct reading *first)
{
	int err;

	*second = (struct reading){ .path = first->other_path,
				    .other_path = first->path,
				    .filter = first->filter };
	err = open_trace(second, "-");
	if (!err)
		second->timeline = timeline__new(&second->filter);
	return err;
}

bool reading__is_filtered(const struct reading *reading)
{
	const struct filter *filter = &reading->filter;

	return filter->from || filter->to || filter->pid_count || filter->domain;
}

static bool has_process(const struct timeline *timeline, u32 pid)
{
	for (size_t i = 0; i < timeline__process_count(timeline); i++)
		if (timeline__process(timeline, i)->pid == pid)
			return true;
	return false;
}

/* It depends on what made the trace. */
static const char *loss_advice(const char *path, const struct host *host)
{
	static const char own_command[] = "seatrace record ";
	struct stat status;

	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return "check that the program could write its folder, and that the disk had room";
	if (!strncmp(host->command, own_command, strlen(own_command)))
		return "record again with a larger --buffer-size";
	return "record again, and give the tracer that made it larger buffers or more disk space";
}

static void warn_of_gaps(struct reading *reading)
{
	const struct trace_summary *summary = timeline__summary(reading->timeline);
	u64 lost = lost_of_any_kind(summary->lost);
	char *which = reading->other_path ? xasprintf("%s: ", reading->path) : xstrdup("");

	if (lost)
		log_warning("%sthe recording lost %s events, so counts may be low; %s", which,
			    format_count(lost).text, loss_advice(reading->path, &summary->host));
	/* Stray ends are normal: any recording of a running process starts inside some tasks. */
	for (int i = 0; i < ANOMALIES; i++)
		if (summary->anomalies[i] && i != ANOMALY_STRAY_END)
			log_warning("%s%s: %s", which, anomaly_words[i].text,
				    format_count(summary->anomalies[i]).text);
	if (reading->filter.from > summary->end - summary->start)
		log_warning("%s--from is past the end of the trace, which lasts %s", which,
			    format_duration(summary->end - summary->start).text);
	for (size_t i = 0; i < reading->filter.pid_count; i++)
		if (!has_process(reading->timeline, reading->filter.pids[i]))
			log_warning(
				"%sfound no process %u; 'seatrace info' lists those in the trace",
				which, reading->filter.pids[i]);
	free(which);
}

int reading__finish(struct reading *reading, int err)
{
	if (reading->timeline && !err) {
		bool was_read_to_end = !reading->out.error;

		if (reading->out.buffer)
			err = output__close(&reading->out);
		if (!err && was_read_to_end)
			warn_of_gaps(reading);
	}
	output__discard(&reading->out);
	if (reading->timeline)
		timeline__free(reading->timeline);
	if (reading->reader)
		trace_reader__close(reading->reader);
	vec_free(&reading->pids);
	return err ? STATUS_FAILED : reading->status;
}
