// SPDX-License-Identifier: BSD-3-Clause
#include "cli/reading.h"

#include <fcntl.h>
#include <getopt.h>
#include <sys/stat.h>

#include "import/open.h"
#include "render/losses.h"
#include "util/file.h"
#include "util/log.h"
#include "util/units.h"

enum {
	OPERAND = 1,
	OPTION_FROM = 256,
	OPTION_TO,
	OPTION_PID,
	OPTION_DOMAIN,
	OPTION_VS,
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

static void print_help(const struct command_syntax *syntax)
{
	const char *file = "FILE is " DEFAULT_TRACE_PATH
			   " unless given; - is standard input. It can also be\n";

	if (syntax->reads_two)
		file = "The filters apply to all traces. One can be - for standard input. Each can be\n";
	printf("%s\n"
	       "%s"
	       "a folder made under INTEL_SEA_SAVE_TO, or a recording of ftrace or perf.\n"
	       "\n"
	       "Options:\n"
	       "%s"
	       "      --from TIME      Start this late in the trace, as in 1.5s, or at 14:05:30\n"
	       "      --to TIME        Stop this late in the trace, or at that time of day\n"
	       "      --pid PID,...    Only the tasks and threads of these processes\n"
	       "      --domain GLOB    Only the tasks of matching domains\n"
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

static int take_edge(const char *command, const char *name, s64 *offset, const char **clock)
{
	bool is_end = *name == 't';
	s64 unused;

	*offset = 0;
	*clock = parse_time_of_day(optarg, 0, &unused) ? optarg : NULL;
	if (*clock || (parse_duration(optarg, offset) && (*offset || !is_end)))
		return STATUS_OK;
	return usage_error(
		command,
		"--%s takes a time%s such as 1.5s, or a time of day such as 14:05:30.2, not '%s'",
		name, is_end ? " above 0," : "", optarg);
}

/* Returns an exit status. */
static int take_option(struct reading *reading, const struct command_syntax *syntax, int key,
		       char **argv)
{
	switch (key) {
	case OPERAND:
		vec_push(&reading->paths, optarg);
		return STATUS_OK;
	case OPTION_VS:
		if (reading->old_count || !reading->paths.count)
			return usage_error(argv[0],
					   "--vs goes once, between the old and the new traces");
		reading->old_count = reading->paths.count;
		return STATUS_OK;
	case OPTION_FROM:
		return take_edge(argv[0], "from", &reading->filter.from, &reading->from_clock);
	case OPTION_TO:
		return take_edge(argv[0], "to", &reading->filter.to, &reading->to_clock);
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

static int take_sides(struct reading *reading, int argc, char **argv)
{
	int piped = 0;

	while (optind < argc)
		vec_push(&reading->paths, argv[optind++]);
	if (!reading->old_count && reading->paths.count == 2)
		reading->old_count = 1;
	if (!reading->old_count || reading->old_count == reading->paths.count)
		return usage_error(
			argv[0],
			"%s reads two traces, OLD and NEW, or several as OLD... --vs NEW...",
			argv[0]);
	vec_for_each(path, &reading->paths)
		piped += !strcmp(*path, "-");
	if (piped > 1)
		return usage_error(argv[0], "only one trace can come from standard input");
	return STATUS_OK;
}

static int take_operands(struct reading *reading, const struct command_syntax *syntax, int argc,
			 char **argv)
{
	const struct filter *filter = &reading->filter;

	if (syntax->reads_two && take_sides(reading, argc, argv))
		return STATUS_USAGE;
	if (optind < argc)
		reading->path = argv[optind++];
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
	if (syntax->reads_two) {
		/* This makes getopt_long give the operands in their place among the options. */
		vec_push(&letters, '-');
		vec_push(&options, (struct option){ "vs", no_argument, NULL, OPTION_VS });
	}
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

/* The day is then the one that puts a time from an hour before the start to 23 hours after. */
#define LOOK_AHEAD (NS_PER_S * 3600 * 11)

/* Turns times of day into times since the start of the trace. */
static int place_edges(struct reading *reading)
{
	struct filter *filter = &reading->filter;
	s64 start, time;

	if (!reading->from_clock && !reading->to_clock)
		return 0;
	start = trace_real_start(reading->reader);
	if (!start)
		return fail(
			EINVAL,
			"%s does not say at what time of day it was recorded; give --from and --to as times since its start, such as 1.5s",
			reading->path);
	if (reading->from_clock &&
	    parse_time_of_day(reading->from_clock, start + LOOK_AHEAD, &time))
		filter->from = MAX(time - start, 0);
	if (reading->to_clock &&
	    parse_time_of_day(reading->to_clock, start + filter->from + LOOK_AHEAD, &time))
		filter->to = time > start ? time - start : -1;
	if (filter->to && filter->to <= filter->from)
		return fail(
			EINVAL,
			"--to must be later than --from and than the start of %s; 'seatrace info' tells when that was",
			reading->path);
	return 0;
}

static int open_trace(struct reading *reading, const char *output_path)
{
	int err;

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
	err = open_as_trace(reading->path, &reading->reader);
	return err ? err : place_edges(reading);
}

int reading__open(struct reading *reading, const char *output_path)
{
	int err = open_trace(reading, output_path);
	struct stat trace;

	if (!err)
		err = output__open(&reading->out, output_path);
	if (err)
		return err;
	/* What comes from a pipe or a folder stays private. */
	if (strcmp(reading->path, "-") != 0 && !stat(reading->path, &trace) &&
	    S_ISREG(trace.st_mode))
		output__share_like(&reading->out, &trace);
	reading->timeline = timeline__new(&reading->filter);
	reading->out.on_failure = stop_timeline;
	reading->out.context = reading->timeline;
	return 0;
}

int reading__open_one(struct reading *one, const struct reading *all, const char *path)
{
	int err;

	*one = (struct reading){ .path = path,
				 .is_one_of_many = true,
				 .filter = all->filter,
				 .from_clock = all->from_clock,
				 .to_clock = all->to_clock };
	err = open_trace(one, "-");
	if (!err)
		one->timeline = timeline__new(&one->filter);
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

static void warn_of_gaps(struct reading *reading)
{
	const struct trace_summary *summary = timeline__summary(reading->timeline);
	u64 lost = lost_of_any_kind(summary->lost);
	char *which = reading->is_one_of_many ? xasprintf("%s: ", reading->path) : xstrdup("");

	if (lost) {
		char *kinds = describe_losses(summary->lost);

		log_warning("%sthe recording lost %s events (%s), so counts may be low; %s", which,
			    format_count(lost).text, kinds, loss_advice(reading->path, summary));
		free(kinds);
	}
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
	vec_free(&reading->paths);
	return err ? STATUS_FAILED : reading->status;
}
