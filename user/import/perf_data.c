// SPDX-License-Identifier: BSD-3-Clause
#include "import/perf_data.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "import/perf_loss.h"
#include "import/perf_script.h"
#include "util/file.h"
#include "util/log.h"

#define MAGIC_SIZE 8
/* perf gets the file as this descriptor, since a temporary copy has no name. */
#define INPUT_FD 0
#define INPUT_PATH "/proc/self/fd/0"

struct decoding {
	const char *name;
	pid_t pid;
	int text_fd;	 /* perf's standard output */
	int messages_fd; /* its standard error */
};

bool is_perf_data(const u8 *start, size_t size)
{
	return size >= MAGIC_SIZE &&
	       (!memcmp(start, "PERFILE2", MAGIC_SIZE) || !memcmp(start, "2ELIFREP", MAGIC_SIZE));
}

static int start_perf(struct decoding *decoding, const char *path)
{
	/*
	 * Asking for a field that some event lacks is an error, so the defaults are only added to.
	 */
	static const char *const arguments[] = {
		"perf",
		"script",
		"--input",
		INPUT_PATH,
		"--header",
		"--ns",
		"--fields=+pid,+ip,+sym,+dso",
		"--show-switch-events",
		"--show-task-events",
		"--show-lost-events",
		NULL,
	};
	posix_spawn_file_actions_t actions;
	int input = open(path, O_RDONLY | O_CLOEXEC), ends[2] = { -1, -1 }, error;

	if (input < 0 || pipe2(ends, O_CLOEXEC)) {
		error = errno;
		close_fd(&input);
		return fail(error, "cannot read %s: %s", decoding->name, strerror(error));
	}
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, INPUT_FD);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, decoding->messages_fd, STDERR_FILENO);
	error = posix_spawnp(&decoding->pid, *arguments, &actions, NULL, (char *const *)arguments,
			     environ);
	posix_spawn_file_actions_destroy(&actions);
	close(input);
	close(ends[1]);
	decoding->text_fd = ends[0];
	if (error)
		return fail(
			error,
			"cannot run perf, which is needed to read %s: %s; install it (Debian's "
			"linux-perf), or give the text of 'perf script --header --ns -F +pid,+ip,+sym,+dso'",
			decoding->name, strerror(error));
	return 0;
}

/* Waits for perf to end, and passes on what it said. */
static int finish_perf(const struct decoding *decoding)
{
	char said[1024];
	int status = 0;
	ssize_t size;

	while (waitpid(decoding->pid, &status, 0) < 0 && errno == EINTR)
		;
	size = pread_fully(decoding->messages_fd, said, sizeof(said) - 1, 0);
	while (size > 0 && said[size - 1] == '\n')
		size--;
	said[MAX(size, 0)] = '\0';
	if (status)
		return fail(EINVAL,
			    "cannot read %s: 'perf script' %s %d; check that 'perf record' ended "
			    "normally, and that this perf is no older%s%s",
			    decoding->name,
			    WIFEXITED(status) ? "ended with status" : "died of signal",
			    WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
			    *said ? ". It said:\n" : "", said);
	if (*said)
		log_warning("%s: 'perf script' said:\n%s", decoding->name, said);
	return 0;
}

int import_perf_data(const char *path, const char *name, struct chunk_sink sink,
		     struct clock_evidence *evidence)
{
	struct decoding decoding = { .name = name,
				     .text_fd = -1,
				     .messages_fd = open_temporary_file() };
	struct perf_script *script;
	char *text_name;
	int err;

	if (decoding.messages_fd < 0)
		return fail(-decoding.messages_fd,
			    "cannot make a temporary file to read %s: %s; check TMPDIR",
			    decoding.name, strerror(-decoding.messages_fd));
	text_name = xasprintf("what 'perf script' makes of %s", decoding.name);
	script = perf_script__new(decoding.name, sink, evidence);
	err = start_perf(&decoding, path);
	if (!err) {
		err = perf_script__read(script, decoding.text_fd, text_name);
		if (err) {
			kill(decoding.pid, SIGKILL);
			waitpid(decoding.pid, NULL, 0);
		}
	}
	err = err ?: finish_perf(&decoding);
	err = err ?: perf_script__finish(script, perf_data_total_loss(path));
	perf_script__free(script);
	free(text_name);
	close_fd(&decoding.text_fd);
	close_fd(&decoding.messages_fd);
	return err;
}
