// SPDX-License-Identifier: BSD-3-Clause
#include "cli/top_options.h"

#include <getopt.h>

#include "cli/command.h"
#include "util/units.h"

/* Events arrive once a round. */
#define MIN_INTERVAL (100 * NS_PER_MS)
#define MAX_INTERVAL (24 * NS_PER_S * 3600)

static const char help[] =
	"Usage: seatrace top [OPTION...] -p PID[,PID...]\n"
	"       seatrace top [OPTION...] -a | --cgroup PATH\n"
	"       seatrace top [OPTION...] -- COMMAND [ARG...]\n"
	"\n"
	"Shows the report live: the tasks that ended in the last interval, and those that\n"
	"are still open. It needs root. In a pipe, it prints one table an interval.\n"
	"On a terminal, q quits, p or space pauses, and the other keys shown sort.\n"
	"\n"
	"Options:\n"
	"  -p, --pid PID,...     Running processes to watch\n"
	"  -a, --all             Every process, later ones too\n"
	"      --cgroup PATH     Every process in this cgroup (v2) or below it\n"
	"  -i, --interval TIME   How long an interval is, from 100ms; the default is 1s\n"
	"  -n, --iterations N    Stop after N intervals\n"
	"  -d, --duration TIME   Stop after this long\n"
	"  -u, --function BINARY:FUNCTION\n"
	"                        Also its calls, as tasks; see 'seatrace help record'\n"
	"      --probe SPEC      Also a pair of USDT probes, as a task; likewise\n"
	"      --probes NAME,... Also a preset's: postgres, python, jvm, php or ruby\n"
	"      --domain GLOB     Only tasks of matching domains\n"
	"      --sort WHAT       Order by total (default), rate, p50, p99, max, runnable,\n"
	"                        blocked or name\n"
	"      --json            Print one line of JSON an interval\n"
	"      --requests WHOSE  Infer requests from sockets: auto, sockets or off\n"
	"      --no-children     Only the given processes, at no cost to any other\n"
	"      --user NAME       Who COMMAND runs as; by default, whoever called sudo\n"
	"  -h, --help            Show this help\n"
	"\n"
	"Examples:\n"
	"  sudo seatrace top -p 1234\n"
	"  sudo seatrace top --json -i 10s -- ./server | jq '.tasks[] | {name, p99_ns}'\n";

enum {
	OPT_DOMAIN = 256,
	OPT_SORT,
	OPT_JSON
};

static const struct option long_options[] = {
	TARGET_LONG_OPTIONS,
	{ "interval", required_argument, NULL, 'i' },
	{ "iterations", required_argument, NULL, 'n' },
	{ "domain", required_argument, NULL, OPT_DOMAIN },
	{ "sort", required_argument, NULL, OPT_SORT },
	{ "json", no_argument, NULL, OPT_JSON },
	{ "help", no_argument, NULL, 'h' },
	{},
};

static int parse_order(const struct snapshot_order **order, const char *text)
{
	for (*order = snapshot_orders; (*order)->word; ++*order)
		if (!strcmp(text, (*order)->word))
			return STATUS_OK;
	return usage_error(
		"top",
		"--sort takes total, rate, p50, p99, max, runnable, blocked or name, not '%s'",
		text);
}

static int parse_option(struct top_options *options, int option, char **argv)
{
	switch (option) {
	case 'i':
		if (parse_duration(optarg, &options->interval) &&
		    options->interval >= MIN_INTERVAL && options->interval <= MAX_INTERVAL)
			return STATUS_OK;
		return usage_error("top", "--interval takes a duration from 100ms to 24h, not '%s'",
				   optarg);
	case 'n':
		if (parse_integer(optarg, 1, INT64_MAX, &options->iterations))
			return STATUS_OK;
		return usage_error("top", "-n takes a number of intervals, as in 10, not '%s'",
				   optarg);
	case OPT_DOMAIN:
		return take_once("top", "domain", &options->filter.domain);
	case OPT_SORT:
		return parse_order(&options->order, optarg);
	case OPT_JSON:
		options->as_json = true;
		return STATUS_OK;
	case 'h':
		fputs(help, stdout);
		options->showed_help = true;
		return STATUS_OK;
	default:
		return target_options__parse(&options->targets, &options->session, "top", option,
					     argv);
	}
}

int top_options__parse(struct top_options *options, int argc, char **argv)
{
	int option, status = STATUS_OK;

	*options = (struct top_options){
		.session = { .sched = SCHED_SCOPE_ALL,
			     .ready_fd = -1,
			     .command_line = "seatrace top" },
		.targets.keep_off_stdout = true,
		.order = snapshot_orders,
		.interval = NS_PER_S,
	};
	while (!status && !options->showed_help &&
	       (option = getopt_long(argc, argv, "+:" TARGET_SHORT_OPTIONS "i:n:h", long_options,
				     NULL)) != -1)
		status = parse_option(options, option, argv);
	if (status || options->showed_help)
		return status;
	return target_options__finish(&options->targets, "top", argc, argv);
}

void top_options__deinit(struct top_options *options)
{
	vec_free(&options->targets.pids);
	session_options__deinit(&options->session);
}
