// SPDX-License-Identifier: BSD-3-Clause
#include "merge/merge.h"

#include <getopt.h>

#include "cli/command.h"
#include "store/writer.h"
#include "util/log.h"
#include "util/output.h"

static const char help[] =
	"Usage: seatrace merge -o OUT INPUT...\n"
	"\n"
	"Joins recordings into one trace, on one clock. Events that are in two of them\n"
	"count once. An INPUT is a seatrace trace or folder, ftrace text, a trace.dat,\n"
	"a perf.data or perf script's text; one can be - for standard input.\n"
	"\n"
	"Options:\n"
	"  -o, --output OUT     Where to write; - is standard output. An older file\n"
	"                       becomes OUT.old\n"
	"      --clock CLOCK    The clock of inputs that do not tell theirs, such as perf\n"
	"                       script without --header: mono, raw, boot or real\n"
	"  -h, --help           Show this help\n"
	"\n"
	"Examples:\n"
	"  seatrace merge -o both.data client.data server.data\n"
	"  seatrace merge -o all.data seatrace.data perf.data    # perf record -k mono\n"
	"  seatrace merge -o all.data run-1234 ftrace.txt\n";

enum {
	OPT_CLOCK = 256
};

static enum clock_name parse_clock(const char *text)
{
	static const char *const names[] = { [CLOCK_NAME_MONOTONIC] = "mono",
					     [CLOCK_NAME_RAW] = "raw",
					     [CLOCK_NAME_BOOT] = "boot",
					     [CLOCK_NAME_REAL] = "real" };

	for (enum clock_name clock = CLOCK_NAME_MONOTONIC; clock < ARRAY_SIZE(names); clock++)
		if (!strcmp(text, names[clock]))
			return clock;
	return CLOCK_NAME_UNKNOWN;
}

static int merge_into(const char *path, char **inputs, size_t count, enum clock_name clock)
{
	struct trace_writer writer = { .name = strcmp(path, "-") != 0 ? path : "standard output" };
	struct output out = {};
	int err;

	for (size_t i = 0; i < count; i++)
		if (output_would_overwrite(inputs[i], path))
			return fail(EINVAL,
				    "the output would overwrite the input %s; choose another file",
				    inputs[i]);
	err = output__open(&out, path);
	if (err)
		return err;
	out.is_recording = true;
	writer.fd = out.fd;
	if (isatty(out.fd))
		err = fail(EINVAL,
			   "a trace is binary, and the output is a terminal; name a file with -o");
	err = err ?: merge_recordings(inputs, count, clock, trace_writer__sink(&writer));
	if (!err)
		return output__close(&out);
	output__discard(&out);
	return err;
}

int merge_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "clock", required_argument, NULL, OPT_CLOCK },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	enum clock_name clock = CLOCK_NAME_UNKNOWN;
	const char *path = NULL;
	int key, piped = 0;

	while ((key = getopt_long(argc, argv, ":o:h", options, NULL)) != -1) {
		if (key == 'h') {
			fputs(help, stdout);
			return STATUS_OK;
		}
		if (key == OPT_CLOCK) {
			clock = parse_clock(optarg);
			if (!clock)
				return usage_error(
					argv[0], "--clock takes mono, raw, boot or real, not '%s'",
					optarg);
			continue;
		}
		if (key != 'o')
			return option_error(argv[0], key, argv);
		path = optarg;
	}
	if (!path)
		return usage_error(argv[0], "name the output with -o, as in -o merged.data");
	if (optind == argc)
		return usage_error(argv[0], "name the recordings to merge");
	for (int i = optind; i < argc; i++)
		piped += !strcmp(argv[i], "-");
	if (piped > 1)
		return usage_error(argv[0], "only one input can come from standard input");
	return merge_into(path, argv + optind, argc - optind, clock) ? STATUS_FAILED : STATUS_OK;
}
