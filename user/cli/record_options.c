// SPDX-License-Identifier: BSD-3-Clause
#include "cli/record_options.h"

#include <fcntl.h>
#include <getopt.h>
#include <limits.h>

#include "cli/command.h"
#include "cli/flight_options.h"
#include "util/units.h"

/* A ring must hold a whole batch, with room to spare. */
#define MIN_RING_BYTES (64U << 10)
#define MAX_RING_BYTES (1U << 30)
#define MAX_SAMPLE_HZ 10000

static const char help[] =
	"Usage: seatrace record [OPTION...] -- COMMAND [ARG...]\n"
	"       seatrace record [OPTION...] -p PID[,PID...]\n"
	"       seatrace record [OPTION...] -a | --cgroup PATH\n"
	"\n"
	"Records what any program does and waits for, and its ITT events if it has any.\n"
	"Children are included. It ends with the last target, or at SIGINT or SIGTERM.\n"
	"Without root, COMMAND is recorded with less of the scheduler, and -p is refused.\n"
	"\n"
	"Options:\n"
	"  -p, --pid PID,...       Running processes to record\n"
	"  -a, --all               Every process, later ones too\n"
	"      --cgroup PATH       Every process in this cgroup (v2) or below it\n"
	"  -o, --output FILE       Where to write; - is standard output. The default is\n"
	"                          " DEFAULT_TRACE_PATH ". An older file becomes FILE.old\n"
	"  -d, --duration TIME     Stop after this long, as in 500ms or 10s\n"
	"  -g, --stacks            Also the stack wherever a target blocks\n"
	"  -F, --frequency HZ      Also samples of running targets' stacks, as in -F 999\n"
	"  -e, --event SYSTEM:NAME Also a kernel tracepoint; repeats, and takes globs\n"
	"  -u, --function BINARY:FUNCTION\n"
	"                          Also its calls, as tasks; repeats, and takes globs.\n"
	"                          Arguments may follow, as in './app:get key=arg1:str'\n"
	"      --probe SPEC        Also USDT probes, as a task or marker; repeats. As in\n"
	"                          'python:gc__start generation=arg1 to gc__done'\n"
	"      --probes NAME,...   Also a preset's: postgres, python, jvm, php, ruby, or\n"
	"                          the path of your own\n"
	"      --sched WHICH       Whose scheduler events: all (default), target or none\n"
	"      --requests WHOSE    Infer requests from sockets: auto (default; for\n"
	"                          targets without ITT), sockets (for all targets) or off\n"
	"      --no-children       Only the given processes, at no cost to any other\n"
	"      --sync              Also sync objects: waits and holds\n"
	"      --heap              Also heap calls\n"
	"      --start-paused      No ITT events until the program calls __itt_resume\n"
	"      --flight TIME|SIZE  Keep only the recent past, in memory. SIGUSR2 or a\n"
	"                          trigger writes FILE.1, FILE.2, ...; the end, FILE\n"
	"      --trigger GLOB      Dump when such a task is over its limit; repeats\n"
	"      --over LIMIT        That limit, as in 50ms, runnable=5ms or blocked=1s\n"
	"      --cooldown TIME     Least time between triggered dumps; the default is 5s\n"
	"      --rotate SIZE       Move FILE to FILE.1, FILE.2, ... when it is this big\n"
	"      --keep N            Remove all but the latest N numbered files\n"
	"      --on-dump COMMAND   Run this shell command, without privileges, after each\n"
	"                          dump or part. The path is in $SEATRACE_FILE\n"
	"      --on-dump-timeout TIME\n"
	"                          Kill it after this long; the default is 30s\n"
	"      --metrics FILE      Keep FILE up to date, in Prometheus's text format\n"
	"      --buffer-size SIZE  The kernel ring of each CPU, as in 64M\n"
	"      --ready-fd N        Write a line to descriptor N once recording has begun\n"
	"      --user NAME         Who COMMAND runs as; by default, whoever called sudo\n"
	"  -h, --help              Show this help\n"
	"\n"
	"Examples:\n"
	"  sudo seatrace record -- ./server --port 8080\n"
	"  sudo seatrace record -p 1234 -d 10s -o server.data\n";

enum {
	OPT_SCHED = 256,
	OPT_SYNC,
	OPT_HEAP,
	OPT_START_PAUSED,
	OPT_BUFFER_SIZE,
	OPT_READY_FD,
};

static const struct option long_options[] = {
	TARGET_LONG_OPTIONS,
	FLIGHT_LONG_OPTIONS,
	{ "output", required_argument, NULL, 'o' },
	{ "stacks", no_argument, NULL, 'g' },
	{ "frequency", required_argument, NULL, 'F' },
	{ "event", required_argument, NULL, 'e' },
	{ "sched", required_argument, NULL, OPT_SCHED },
	{ "sync", no_argument, NULL, OPT_SYNC },
	{ "heap", no_argument, NULL, OPT_HEAP },
	{ "start-paused", no_argument, NULL, OPT_START_PAUSED },
	{ "buffer-size", required_argument, NULL, OPT_BUFFER_SIZE },
	{ "ready-fd", required_argument, NULL, OPT_READY_FD },
	{ "help", no_argument, NULL, 'h' },
	{},
};

static int parse_sched(enum sched_scope *scope, const char *text)
{
	for (*scope = SCHED_SCOPE_ALL; *scope <= SCHED_SCOPE_NONE; ++*scope)
		if (!strcmp(text, sched_scope__name(*scope)))
			return STATUS_OK;
	return usage_error("record", "--sched takes all, target or none, not '%s'", text);
}

static int parse_buffer_size(u32 *ring_bytes, const char *text)
{
	u64 bytes;

	if (!parse_size(text, &bytes) || !bytes || bytes > MAX_RING_BYTES)
		return usage_error("record",
				   "--buffer-size takes a size of up to 1G, as in 64M, not '%s'",
				   text);
	/* The kernel wants a power of two. */
	for (*ring_bytes = MIN_RING_BYTES; *ring_bytes < bytes;)
		*ring_bytes *= 2;
	return STATUS_OK;
}

static int parse_frequency(u32 *sample_hz, const char *text)
{
	s64 hz;

	if (!parse_integer(text, 1, MAX_SAMPLE_HZ, &hz))
		return usage_error("record", "-F takes 1 to %d samples a second, not '%s'",
				   MAX_SAMPLE_HZ, text);
	*sample_hz = hz;
	return STATUS_OK;
}

static int parse_ready_fd(int *ready_fd, const char *text)
{
	s64 fd;
	int flags = parse_integer(text, 0, INT_MAX, &fd) ? fcntl((int)fd, F_GETFL) : -1;

	if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
		return usage_error(
			"record",
			"--ready-fd takes a descriptor that is open for writing, not '%s' (sudo closes all above 2)",
			text);
	*ready_fd = (int)fd;
	return STATUS_OK;
}

static int parse_option(struct record_options *options, int option, char **argv)
{
	struct session_options *session = &options->session;

	switch (option) {
	case 'o':
		options->output = optarg;
		return *optarg ? STATUS_OK
			       : usage_error("record", "the name of the output is empty");
	case 'g':
		session->blocking_stacks = true;
		return STATUS_OK;
	case 'F':
		return parse_frequency(&session->sample_hz, optarg);
	case 'e':
		vec_push(&session->tracepoints, optarg);
		return STATUS_OK;
	case OPT_SCHED:
		return parse_sched(&session->sched, optarg);
	case OPT_SYNC:
		session->sync = true;
		return STATUS_OK;
	case OPT_HEAP:
		session->heap = true;
		return STATUS_OK;
	case OPT_START_PAUSED:
		session->start_paused = true;
		return STATUS_OK;
	case OPT_BUFFER_SIZE:
		return parse_buffer_size(&session->ring_bytes, optarg);
	case OPT_READY_FD:
		return parse_ready_fd(&session->ready_fd, optarg);
	case OPT_FLIGHT ... OPT_KEEP:
		return flight_options__parse(&options->destination, option, optarg);
	case 'h':
		fputs(help, stdout);
		options->showed_help = true;
		return STATUS_OK;
	default:
		return target_options__parse(&options->targets, session, "record", option, argv);
	}
}

int record_options__parse(struct record_options *options, int argc, char **argv)
{
	int option, status = STATUS_OK;

	*options = (struct record_options){ .output = DEFAULT_TRACE_PATH, .session.ready_fd = -1 };
	while (!status && !options->showed_help &&
	       (option = getopt_long(argc, argv, "+:" TARGET_SHORT_OPTIONS "o:e:gF:h", long_options,
				     NULL)) != -1)
		status = parse_option(options, option, argv);
	if (status || options->showed_help)
		return status;
	if (options->session.blocking_stacks && options->session.sched == SCHED_SCOPE_NONE)
		return usage_error("record", "-g needs scheduler events; use --sched target");
	options->targets.keep_off_stdout = !strcmp(options->output, "-");
	if (options->targets.keep_off_stdout && options->session.ready_fd == STDOUT_FILENO)
		return usage_error("record", "--ready-fd 1 would write into the trace; use 2");
	return flight_options__finish(options)
		       ?: target_options__finish(&options->targets, "record", argc, argv);
}

void record_options__deinit(struct record_options *options)
{
	vec_free(&options->destination.triggers);
	vec_free(&options->targets.pids);
	session_options__deinit(&options->session);
}
