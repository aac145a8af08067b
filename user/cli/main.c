// SPDX-License-Identifier: BSD-3-Clause
/* Finds the command, and runs it. */
#include <fcntl.h>

#include "cli/command.h"
#include "util/log.h"
#include "util/text.h"

#define MAX_TYPOS 2

struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *job;
};

static const struct command commands[] = {
	{ "record", record_main, "Record a command or running processes, with the scheduler" },
	{ "report", report_main, "Show each task's time: running, runnable and blocked" },
	{ "why", why_main, "Explain the slowest instances of a task" },
	{ "diff", diff_main, "Compare two traces, per task and per cause" },
	{ "top", top_main, "Show the report live" },
	{ "export", export_main, "Convert a trace for Perfetto, SQLite and other tools" },
	{ "merge", merge_main, "Join seatrace, ftrace and perf recordings" },
	{ "dump", dump_main, "Print one event a line, in time order" },
	{ "info", info_main, "Show a trace's host, span, processes, counts and loss" },
	{ "list", list_main, "Show the running processes that can be recorded" },
	{ "doctor", doctor_main, "Check a machine or a process, and say what to fix" },
};

static void print_help(FILE *stream)
{
	fputs("Usage: seatrace COMMAND [OPTION...]\n"
	      "\n"
	      "Records a program's ITT tasks together with the Linux scheduler, and shows\n"
	      "whether each was running, waiting for a CPU, or blocked, and by whom.\n"
	      "\n"
	      "Commands:\n",
	      stream);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(stream, "  %-8s %s\n", commands[i].name, commands[i].job);
	fputs("\n"
	      "Options:\n"
	      "  -h, --help     Show this help; 'seatrace help COMMAND' shows a command's\n"
	      "  -V, --version  Show the version\n"
	      "\n"
	      "Examples:\n"
	      "  sudo seatrace record -- ./server\n"
	      "  seatrace why\n"
	      "  seatrace report\n"
	      "  seatrace export -o server.pftrace\n",
	      stream);
}

static int run_command(int argc, char **argv)
{
	const char *closest = NULL;
	/* Two edits turn nearly any short word into another. */
	size_t fewest = MIN(MAX_TYPOS, strlen(argv[0]) / 2) + 1;

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		size_t typos = edit_distance(argv[0], commands[i].name);

		if (!typos)
			return commands[i].run(argc, argv);
		if (typos < fewest) {
			fewest = typos;
			closest = commands[i].name;
		}
	}
	if (strchr(argv[0], '/'))
		return usage_error(
			NULL,
			"unknown command '%s'; to record a program, put 'record --' before it, and to read a trace, 'why' or 'report'",
			argv[0]);
	if (closest)
		return usage_error(NULL, "unknown command '%s'; did you mean '%s'?", argv[0],
				   closest);
	return usage_error(NULL, "unknown command '%s'", argv[0]);
}

static bool asks_for_help(const char *word)
{
	return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static bool asks_for_version(const char *word)
{
	return !strcmp(word, "version") || !strcmp(word, "--version") || !strcmp(word, "-V");
}

static int run(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return STATUS_USAGE;
	}
	if (asks_for_help(argv[1])) {
		if (argc > 2 && !asks_for_help(argv[2]) && !asks_for_version(argv[2]))
			return run_command(2, (char *[]){ argv[2], "--help", NULL });
		print_help(stdout);
		return STATUS_OK;
	}
	if (asks_for_version(argv[1])) {
		puts("seatrace " SEATRACE_VERSION);
		return STATUS_OK;
	}
	if (argv[1][0] == '-')
		return usage_error(NULL, "unknown option '%s'; the command comes first", argv[1]);
	return run_command(argc - 1, argv + 1);
}

/*
 * If a standard descriptor is closed, the next file opened would take its number and receive our
 * messages. The stand-in is opened the wrong way round, so that using it still fails.
 */
static void occupy_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	int status;

	occupy_standard_descriptors();
	status = run(argc, argv);
	if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE) {
		log_error("cannot write to standard output: %s", strerror(errno));
		return status ?: STATUS_FAILED;
	}
	return status;
}
