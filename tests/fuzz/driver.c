// SPDX-License-Identifier: BSD-3-Clause
#include "tests/fuzz/driver.h"

#include <getopt.h>
#include <sys/mman.h>

#include "store/sorter.h"
#include "store/writer.h"
#include "util/file.h"

#define MAX_WORDS 8
#define INPUT "INPUT"

/* The program's main(), under the name that tests/fuzz.mk gives it. */
int seatrace_main(int argc, char **argv);

struct scratch scratch__new(const void *data, size_t size)
{
	struct scratch scratch = { .fd = memfd_create("fuzz", MFD_CLOEXEC) };

	if (scratch.fd < 0 || write_fully(scratch.fd, data, size) || lseek(scratch.fd, 0, SEEK_SET))
		abort();
	snprintf(scratch.path, sizeof(scratch.path), "/proc/self/fd/%d", scratch.fd);
	return scratch;
}

struct chunk_sink scratch__sink(struct scratch *scratch)
{
	static struct trace_writer writer;

	writer = (struct trace_writer){ .fd = scratch->fd, .name = "scratch" };
	return trace_writer__sink(&writer);
}

void scratch__free(struct scratch *scratch)
{
	close_fd(&scratch->fd);
}

void read_somehow(const char *path, const u8 *data, size_t size)
{
	static const char *const commands[][MAX_WORDS] = {
		{ "dump", INPUT, "--json" },
		{ "dump", INPUT, "--from", "1ms", "--to", "1s" },
		{ "info", INPUT },
		{ "report", INPUT },
		{ "report", INPUT, "--json", "--tree", "--threads", "--histogram" },
		{ "report", INPUT, "--csv", "--by", "size" },
		{ "report", INPUT, "--html", "-" },
		{ "why", INPUT },
		{ "why", INPUT, "--json", "--task", "*", "-n", "20" },
		{ "diff", INPUT, INPUT, "--fail-above", "10" },
		{ "export", INPUT, "-o", "-", "-f", "perfetto" },
		{ "export", INPUT, "-o", "-", "-f", "chrome" },
		{ "export", INPUT, "-o", "-", "-f", "systrace" },
		{ "export", INPUT, "-o", "-", "-f", "sqlite" },
		{ "export", INPUT, "-o", "-", "-f", "dot" },
		{ "export", INPUT, "-o", "-", "-f", "folded" },
		{ "export", INPUT, "-o", "-", "-f", "pprof" },
		{ "export", INPUT, "-o", "-", "-f", "otlp" },
		{ "merge", INPUT, INPUT, "-o", "-" },
	};
	size_t first = size ? data[size - 1] % ARRAY_SIZE(commands) : 0, end = first + 1;

	if (getenv("FUZZ_EVERY_COMMAND")) {
		first = 0;
		end = ARRAY_SIZE(commands);
	}
	for (size_t choice = first; choice < end; choice++) {
		char *argv[MAX_WORDS + 2] = { "seatrace" };
		int argc = 1, out = dup(STDOUT_FILENO);

		for (const char *const *word = commands[choice]; *word; word++)
			argv[argc++] = (char *)(strcmp(*word, INPUT) ? *word : path);
		optind = 0;
		if (seatrace_main(argc, argv) > 1)
			abort();
		dup2(out, STDOUT_FILENO);
		close(out);
	}
}

void import_and_read(importer_fn *import, const u8 *data, size_t size)
{
	struct scratch input = scratch__new(data, size), trace = scratch__new("", 0);
	struct clock_evidence evidence = {};
	struct sorter *sorter;

	if (sorter__new(&sorter))
		abort();
	if (!import(input.path, input.path, sorter__sink(sorter), &evidence) &&
	    !sorter__write(sorter, scratch__sink(&trace)))
		read_somehow(trace.path, data, size);
	vec_free(&evidence.marks);
	sorter__free(sorter);
	scratch__free(&trace);
	scratch__free(&input);
}
