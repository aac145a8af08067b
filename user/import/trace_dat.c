// SPDX-License-Identifier: BSD-3-Clause
/* libtracecmd trusts its input, so it runs in a child with limits, and sends us text. */
#include "import/trace_dat.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "import/ftrace_text.h"
#include "import/trace_dat_printer.h"
#include "util/log.h"

#define MAGIC "\x17\x08\x44tracing"
/* Each is many times what a sound file needs, even one that is well compressed. */
#define BASE_CPU_SECONDS 10
#define BYTES_PER_CPU_SECOND (64 << 10)
#define BASE_MEMORY (2ULL << 30)
#define MEMORY_PER_BYTE 32
/* No machine has been up for so long: `trace-cmd record --date` has moved the times. */
#define LONGEST_UPTIME (NS_PER_S * NS_PER_S)

bool is_trace_dat(const u8 *start, size_t size)
{
	return size >= strlen(MAGIC) && !memcmp(start, MAGIC, strlen(MAGIC));
}

static void lower_limit(int resource, rlim_t most)
{
	struct rlimit limit;

	if (!getrlimit(resource, &limit) && most < limit.rlim_cur)
		setrlimit(resource, &(struct rlimit){ most, most });
}

static __attribute__((noreturn)) void run_printer(const char *path, int fd,
						  struct trace_dat_facts *facts)
{
	int null = open("/dev/null", O_WRONLY);
	FILE *out = fdopen(fd, "w");
	struct stat status;
	bool is_whole;

	if (!out || stat(path, &status))
		_exit(1);
	/* The library prints whatever the log level, and may quote the file. */
	dup2(null, STDOUT_FILENO);
	dup2(null, STDERR_FILENO);
	lower_limit(RLIMIT_CORE, 0);
	lower_limit(RLIMIT_CPU, BASE_CPU_SECONDS + status.st_size / BYTES_PER_CPU_SECOND);
#ifndef __SANITIZE_ADDRESS__
	lower_limit(RLIMIT_DATA, BASE_MEMORY + (rlim_t)status.st_size * MEMORY_PER_BYTE);
#endif
	is_whole = print_trace_dat(path, out, facts);
	_exit(fclose(out) || !is_whole);
}

/* Returns as read_ftrace_text(), and whether the child came to a good end. */
static int read_through_child(const char *path, const char *name, struct transcript *transcript,
			      struct trace_dat_facts *facts, bool *is_whole)
{
	int ends[2] = { -1, -1 }, status = 0, result;
	FILE *in = pipe2(ends, O_CLOEXEC) ? NULL : fdopen(ends[0], "r");
	pid_t child = in ? fork() : -1;

	if (!child) {
		close(ends[0]);
		run_printer(path, ends[1], facts);
	}
	result = child < 0 ? fail(errno, "cannot start a process to read %s: %s", name,
				  strerror(errno))
			   : 0;
	close_fd(&ends[1]);
	if (child > 0) {
		char *what = xasprintf("the events of %s", name);

		result = read_ftrace_text(in, what, transcript);
		free(what);
		if (result < 0)
			kill(child, SIGKILL);
		while (waitpid(child, &status, 0) < 0 && errno == EINTR)
			;
	}
	if (in)
		fclose(in);
	else
		close_fd(&ends[0]);
	*is_whole = !status;
	return result;
}

static int read_clock(const char *name, const struct trace_dat_facts *facts, enum clock_name *clock)
{
	static const char *const counts[] = { "counter", "uptime", "x86-tsc", "ppc-tb" };
	static const char *const names[] = { [CLOCK_NAME_MONOTONIC] = "mono",
					     [CLOCK_NAME_RAW] = "mono_raw",
					     [CLOCK_NAME_BOOT] = "boot" };

	if (*facts->other_clock)
		return fail(
			EINVAL,
			"%s has buffers on two clocks, %s and %s; record again with '-C mono' after each -B",
			name, facts->clock, facts->other_clock);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		if (!strcmp(facts->clock, counts[i]))
			return fail(
				EINVAL,
				"%s is on the clock %s, which counts no nanoseconds; record again with 'trace-cmd record -C mono'",
				name, facts->clock);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i] && !strcmp(facts->clock, names[i]))
			*clock = i;
	return 0;
}

static int finish(struct transcript *transcript, char *uname, bool is_complete)
{
	static const char *const keys[] = { "name", "kernel", "machine" };
	char *facts[ARRAY_SIZE(keys) + 1] = {};
	int err;

	strsep(&uname, " ");
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		facts[i] = xasprintf("%s=%s", keys[i], strsep(&uname, " ") ?: "");
	err = transcript__finish(transcript, (const char *const *)facts, is_complete);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		free(facts[i]);
	return err;
}

static int transcribe(const char *path, const char *name, struct transcript *transcript,
		      struct trace_dat_facts *facts, struct clock_evidence *evidence)
{
	bool is_whole;
	int result = read_through_child(path, name, transcript, facts, &is_whole), err;

	facts->clock[TRACE_DAT_FACT_SIZE - 1] = '\0';
	facts->other_clock[TRACE_DAT_FACT_SIZE - 1] = '\0';
	facts->uname[TRACE_DAT_FACT_SIZE - 1] = '\0';
	err = read_clock(name, facts, &evidence->clock) ?: MIN(result, 0);
	if (err)
		return err;
	is_whole &= !facts->unknown_events;
	if (transcript__is_empty(transcript) && is_whole)
		return fail(ENODATA, "%s holds no events; record again with '-e sched'", name);
	if (transcript__is_empty(transcript))
		return fail(
			EINVAL,
			"libtracecmd cannot read %s: it is damaged, cut off or too new; copy it again, or give the text of 'trace-cmd report -t'",
			name);
	if (!is_whole)
		log_warning("%s is damaged; the events that libtracecmd could read are used", name);
	if (transcript__start(transcript) > LONGEST_UPTIME)
		evidence->clock = CLOCK_NAME_UNKNOWN;
	return finish(transcript, facts->uname, is_whole && !result);
}

int import_trace_dat(const char *path, const char *name, struct chunk_sink sink,
		     struct clock_evidence *evidence)
{
	struct trace_dat_facts *facts = mmap(NULL, sizeof(*facts), PROT_READ | PROT_WRITE,
					     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct transcript *transcript;
	int err;

	if (facts == MAP_FAILED)
		out_of_memory();
	transcript = transcript__new(sink, evidence);
	err = transcribe(path, name, transcript, facts, evidence);
	transcript__free(transcript);
	munmap(facts, sizeof(*facts));
	return err;
}
