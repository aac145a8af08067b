// SPDX-License-Identifier: BSD-3-Clause
#include "record/session/launch.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "record/host/capabilities.h"
#include "record/probes/collector_file.h"
#include "record/probes/probe_notes.h"
#include "util/log.h"

static void name_collectors(const char *collector)
{
	char *collector32 = own_collector32_path();

	setenv(COLLECTOR_VARIABLE, collector, 1);
	setenv("INTEL_JIT_PROFILER64", collector, 1);
	setenv("NVTX_INJECTION64_PATH", collector, 0);
	if (collector32) {
		setenv(COLLECTOR_VARIABLE_32, collector32, 1);
		setenv("INTEL_JIT_PROFILER32", collector32, 1);
		setenv("NVTX_INJECTION32_PATH", collector32, 0);
	}
	free(collector32);
}

#define WAIT_STEP_MS 2

static int run_command(const struct launch_options *options)
{
	const char *command = options->argv[0];
	int err = user__become(options->user);

	if (err) {
		log_error(
			"cannot run %s as user %u: %s; --user needs root, or CAP_SETUID and CAP_SETGID",
			command, options->user->uid, strerror(-err));
		return LAUNCH_FAILED;
	}
	err = capabilities__withhold();
	if (err) {
		log_error(
			"will not run %s, since it would keep the recorder's capabilities: %s; allow the capset system call",
			command, strerror(-err));
		return LAUNCH_FAILED;
	}
	/* A collector that cannot be loaded makes some versions of Intel's static part crash. */
	if (access(options->collector, R_OK)) {
		log_error(
			"user %u cannot read the collector %s: %s; move seatrace where that user can, or choose another with --user",
			getuid(), options->collector, strerror(errno));
		return LAUNCH_FAILED;
	}
	if (options->keep_off_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	name_collectors(options->collector);
	execvp(command, options->argv);
	err = errno;
	log_error("cannot run %s: %s; check its %s", command, strerror(err),
		  err == ENOENT ? "name and PATH" : "permissions and format");
	return err == ENOENT ? LAUNCH_NOT_FOUND : LAUNCH_CANNOT_RUN;
}

/* A byte comes to say go. One goes back on failure; success closes the channel by exec. */
__attribute__((noreturn)) static void be_the_child(const struct launch_options *options,
						   int channel)
{
	int status = LAUNCH_FAILED;
	char byte;

	if (options->private_fd > STDERR_FILENO)
		close(options->private_fd);
	if (TEMP_FAILURE_RETRY(read(channel, &byte, 1)) == 1)
		status = run_command(options);
	send(channel, "", 1, MSG_NOSIGNAL);
	_exit(status);
}

int launch__prepare(struct launch *launch, const struct launch_options *options)
{
	int channel[2], error;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel))
		return fail(errno, "cannot start %s: %s", options->argv[0], strerror(errno));
	pid = fork();
	error = errno;
	close(channel[pid ? 1 : 0]);
	if (!pid)
		be_the_child(options, channel[1]);
	if (pid < 0) {
		close(channel[0]);
		return fail(error, "cannot start %s: %s", options->argv[0], strerror(error));
	}
	/* If this were ignored, the command's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	*launch = (struct launch){ .options = *options, .pid = pid, .channel = channel[0] };
	return 0;
}

int launch__release(struct launch *launch)
{
	char byte;
	bool failed = send(launch->channel, "", 1, MSG_NOSIGNAL) != 1 ||
		      TEMP_FAILURE_RETRY(read(launch->channel, &byte, 1)) == 1;

	close_fd(&launch->channel);
	return failed ? -ENOEXEC : 0;
}

bool launch__end(struct launch *launch, int signal, int timeout_ms)
{
	int status;

	if (!launch->pid || launch->has_ended)
		return true;
	close_fd(&launch->channel);
	if (signal)
		kill(launch->pid, signal);
	for (int waited = 0; waitpid(launch->pid, &status, WNOHANG) <= 0; waited += WAIT_STEP_MS) {
		if (waited >= timeout_ms)
			return false;
		usleep(WAIT_STEP_MS * 1000);
	}
	launch->has_ended = true;
	launch->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	return true;
}

static int open_command(const char *command)
{
	const char *folders = strchr(command, '/') ? "" : getenv("PATH") ?: "";
	int fd;

	do {
		int length = (int)strcspn(folders, ":");
		char *path = xasprintf("%.*s%s%s", length, folders, length ? "/" : "", command);

		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		free(path);
		folders += length;
	} while (fd < 0 && *folders++);
	return fd;
}

bool command_needs_library(const char *command, const char *prefix)
{
	int fd = open_command(command);
	bool needs = fd >= 0 && file_needs_library(fd, prefix);

	close_fd(&fd);
	return needs;
}

bool command_lacks_collector32(const char *command)
{
	char *collector32 = own_collector32_path();
	int fd = open_command(command);
	bool lacks = !collector32 && fd >= 0 && is_i386_file(fd);

	close_fd(&fd);
	free(collector32);
	return lacks;
}
