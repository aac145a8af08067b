// SPDX-License-Identifier: BSD-3-Clause
#include "record/session/hook.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "util/log.h"
#include "util/units.h"

/* Commands run side by side, so that one that hangs delays no other. */
#define MAX_RUNNING 16

/* A service manager sends these to every process, and the last dump comes after them. */
static const int stop_signals[] = { SIGHUP, SIGINT, SIGTERM };

static void handle_stop_signals(sighandler_t handler)
{
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		signal(stop_signals[i], handler);
}

__attribute__((noreturn)) static void execute(const char *command, const char *path)
{
	sigset_t none;

	setpgid(0, 0);
	handle_stop_signals(SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setenv("SEATRACE_FILE", path, 1);
	execl("/bin/sh", "sh", "-c", command, NULL);
	log_warning("cannot run /bin/sh for --on-dump: %s", strerror(errno));
	_exit(127);
}

static void warn_not_run(const char *path, const char *cause)
{
	log_warning("--on-dump was not run for %s: %s", path, cause);
}

/* Runs the command once, in a process that has no other child. */
static void supervise(const struct hook_options *options, const char *path)
{
	const struct timespec timeout = { options->timeout / NS_PER_S,
					  options->timeout % NS_PER_S };
	sigset_t ended;
	int status = 0;
	pid_t pid;

	sigemptyset(&ended);
	sigaddset(&ended, SIGCHLD);
	sigprocmask(SIG_BLOCK, &ended, NULL);
	pid = fork();
	if (!pid)
		execute(options->command, path);
	if (pid < 0) {
		warn_not_run(path, strerror(errno));
		return;
	}
	setpgid(pid, pid);
	if (TEMP_FAILURE_RETRY(sigtimedwait(&ended, NULL, &timeout)) < 0) {
		kill(-pid, SIGKILL);
		log_warning(
			"--on-dump for %s was killed after %s; mend the command, or raise --on-dump-timeout",
			path, format_duration(options->timeout).text);
		return;
	}
	waitpid(pid, &status, 0);
	if (WIFSIGNALED(status))
		log_warning("--on-dump failed for %s: %s", path, strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status))
		log_warning("--on-dump failed for %s, with status %d", path, WEXITSTATUS(status));
}

static void serve(const struct hook_options *options, int channel)
{
	char path[2 * PATH_MAX];
	int running = 0;
	ssize_t size;

	while ((size = TEMP_FAILURE_RETRY(recv(channel, path, sizeof(path) - 1, 0))) > 0) {
		pid_t pid;

		path[size] = '\0';
		while (waitpid(-1, NULL, WNOHANG) > 0)
			running--;
		if (running == MAX_RUNNING) {
			warn_not_run(path, "too many are still running; dump less often");
			continue;
		}
		pid = fork();
		if (!pid) {
			supervise(options, path);
			_exit(0);
		}
		if (pid < 0)
			warn_not_run(path, strerror(errno));
		else
			running++;
	}
	while (wait(NULL) > 0)
		;
}

/* With no_new_privs, even user 0 gains no capability by exec. */
static int give_up_privileges(const struct user *user)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
	int err = user__become(user);

	if (!err && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || syscall(SYS_capset, &header, none)))
		err = -errno;
	return err;
}

/* The first message on the channel is its error, or 0. */
__attribute__((noreturn)) static void be_the_runner(const struct hook_options *options,
						    const struct user *user, int channel)
{
	int nothing = open("/dev/null", O_RDONLY);
	int err = nothing < 0 ? -errno : give_up_privileges(user);

	/* The terminal's Ctrl-C is for the recorder, and standard output may be a target's. */
	setsid();
	dup2(nothing, STDIN_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	if (nothing > STDERR_FILENO)
		close(nothing);
	handle_stop_signals(SIG_IGN);
	signal(SIGUSR2, SIG_IGN);
	/* A command that is stopped has not ended. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP },
		  NULL);
	send(channel, &err, sizeof(err), MSG_NOSIGNAL);
	if (!err)
		serve(options, channel);
	_exit(0);
}

static int cannot_start(int error)
{
	return fail(error, "cannot start an unprivileged process for --on-dump: %s",
		    strerror(error));
}

int hook__start(struct hook *hook, const struct hook_options *options, const struct user *user,
		int private_fd)
{
	int channel[2], err = -ECHILD;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel))
		return cannot_start(errno);
	pid = fork();
	if (pid < 0)
		err = -errno;
	close(channel[pid ? 1 : 0]);
	if (!pid) {
		if (private_fd > STDERR_FILENO)
			close(private_fd);
		be_the_runner(options, user, channel[1]);
	}
	if (pid < 0) {
		close(channel[0]);
		return cannot_start(-err);
	}
	*hook = (struct hook){ .pid = pid, .channel = channel[0] };
	TEMP_FAILURE_RETRY(recv(hook->channel, &err, sizeof(err), 0));
	return err ? cannot_start(-err) : 0;
}

void hook__run(const struct hook *hook, const char *path)
{
	char *folder, *whole;

	if (!hook->pid)
		return;
	/* An absolute path, since the command may change its directory. */
	folder = *path == '/' ? NULL : getcwd(NULL, 0);
	whole = folder ? xasprintf("%s/%s", folder, path) : xstrdup(path);
	if (send(hook->channel, whole, strlen(whole), MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		warn_not_run(whole, strerror(errno));
	free(whole);
	free(folder);
}

void hook__finish(struct hook *hook)
{
	if (!hook->pid)
		return;
	shutdown(hook->channel, SHUT_WR);
	close(hook->channel);
	TEMP_FAILURE_RETRY(waitpid(hook->pid, NULL, 0));
	*hook = (struct hook){};
}
