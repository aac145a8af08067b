// SPDX-License-Identifier: BSD-3-Clause
#include "record/session/session.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "record/host/capabilities.h"
#include "record/host/procfs.h"
#include "record/session/capture.h"
#include "record/session/stall_watch.h"
#include "record/session/time_sync.h"
#include "util/file.h"
#include "util/log.h"

/* The size of a round bounds what a reader must hold. */
#define ROUND_BYTES (32U << 20)
#define TIME_SYNC_PERIOD NS_PER_S
#define TRIM_EVERY_ROUNDS 100
#define RECORDER_NICENESS (-15)

struct session {
	struct capture *capture;
	struct stall_watch *watch;
	int signal_fd;
	s64 start;
	s64 ready;
	s64 next_time_sync;
	u64 bytes_at_round;
	u64 rounds;
};

const char *sched_scope__name(enum sched_scope scope)
{
	static const char *const names[] = { "all", "target", "none" };

	return names[scope];
}

/* These are wishes: recording works without them. */
static void claim_resources(void)
{
	struct rlimit files;

	/* malloc_trim() leaves the top of every other arena at the highest that it ever was. */
	mallopt(M_ARENA_MAX, 1);
	setpriority(PRIO_PROCESS, 0, MIN(getpriority(PRIO_PROCESS, 0), RECORDER_NICENESS));
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

void session_options__deinit(struct session_options *options)
{
	vec_free(&options->tracepoints);
	vec_free(&options->functions);
	vec_free(&options->probes);
	vec_free(&options->presets);
}

bool session_options__have_probes(const struct session_options *options)
{
	return options->functions.count || options->probes.count || options->presets.count;
}

bool session_options__need_bpf(const struct session_options *options)
{
	return options->scope != TARGET_SCOPE_CHOSEN || options->blocking_stacks ||
	       options->sample_hz || session_options__have_probes(options) ||
	       options->tracepoints.count || options->requests == REQUESTS_SOCKETS;
}

int session__new(const struct session_options *options, struct targets *targets,
		 struct session **session)
{
	struct capability_names lacking = capabilities__names(capabilities__lacking_for_bpf());
	struct capture *capture;
	int err;

	if (options->folder && (options->blocking_stacks || options->sample_hz))
		return fail(EPERM,
			    "-g and -F need root, or %s; run it with sudo, or leave them out",
			    lacking.text);
	if (options->folder && session_options__have_probes(options))
		return fail(EPERM, "%s needs root, or %s; run it with sudo, or leave it out",
			    options->functions.count ? "-u"
			    : options->probes.count  ? "--probe"
						     : "--probes",
			    lacking.text);
	if (options->folder && options->requests == REQUESTS_SOCKETS)
		return fail(
			EPERM,
			"--requests sockets needs root, or %s; run it with sudo, or leave it out",
			lacking.text);
	if (options->folder && options->tracepoints.count)
		return fail(
			EPERM,
			"-e needs root, or %s and access to tracefs; run it with sudo, or leave it out",
			lacking.text);
	err = options->folder ? folder_capture__new(&capture) : bpf_capture__new(options, &capture);
	if (err)
		return err;
	/* Not earlier: after a failure the command may be forked again, and must not inherit them.
	 */
	claim_resources();
	capture->options = options;
	capture->targets = targets;
	capture->sched = options->sched;
	capture->fd = -1;
	*session = xmalloc(sizeof(**session));
	**session = (struct session){ .capture = capture, .signal_fd = -1 };
	return 0;
}

void session__free(struct session *session)
{
	if (!session)
		return;
	session->capture->ops->free(session->capture);
	stall_watch__free(session->watch);
	close_fd(&session->signal_fd);
	free(session);
}

static int catch_signals(struct session *session)
{
	struct sigaction hangup;
	sigset_t signals;

	/* A failed write must be an error that is reported, and no silent death. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN) /* nohup */
		sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGCHLD);
	if (session->capture->options->on_request)
		sigaddset(&signals, SIGUSR2);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	session->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	return session->signal_fd < 0 ? fail(errno, "cannot wait for signals: %s", strerror(errno))
				      : 0;
}

static void take_signals(struct session *session)
{
	struct signalfd_siginfo info;

	while (read(session->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGUSR2)
			session->capture->options->on_request(session->capture->options->context,
							      monotonic_now());
		if (info.ssi_signo == SIGCHLD || info.ssi_signo == SIGUSR2)
			continue;
		stall_watch__set_stopping(session->watch);
		session->capture->result.signal = (int)info.ssi_signo;
		session->capture->result.signal_reached_all = info.ssi_code == SI_KERNEL;
	}
}

static int write_clocks(struct session *session, s64 complete_until)
{
	struct clock_point point = read_all_clocks();

	if ((s64)point.monotonic >= session->next_time_sync) {
		time_sync__write();
		session->next_time_sync = (s64)point.monotonic + TIME_SYNC_PERIOD;
	}
	return write_clock_chunk(&session->capture->sink, &point, complete_until);
}

/* Tells merge which recordings share their clocks. Its value is empty without /proc. */
static char *boot_fact(void)
{
	byte_vec id = {};
	char *fact;

	read_file_at(AT_FDCWD, "/proc/sys/kernel/random/boot_id", 36, &id);
	fact = xasprintf("boot=%s", (const char *)id.items);
	vec_free(&id);
	return fact;
}

static int begin_trace(struct session *session)
{
	const struct capture *capture = session->capture;
	char *sched = xasprintf("sched=%s", sched_scope__name(capture->sched));
	char *command = xasprintf("command=%s", capture->options->command_line);
	char *rate = xasprintf("sample_hz=%u", capture->options->sample_hz);
	const struct save_folder *folder = capture->options->folder;
	char *features =
		folder && folder->features ? xasprintf("features=%s", folder->features) : NULL;
	char *boot = boot_fact();
	char *pids = xasprintf("pid_namespace=%u", procfs__pid_namespace());
	int err;

	session->start = monotonic_now();
	err = write_host_chunk(
		&capture->sink, session->start,
		(const char *[]){ boot, pids, sched, command, rate, features, NULL });
	free(boot);
	free(pids);
	free(sched);
	free(command);
	free(rate);
	free(features);
	return err ?: write_clocks(session, session->start);
}

static void signal_readiness(struct session *session)
{
	int fd = session->capture->options->ready_fd;

	session->ready = monotonic_now();
	if (fd < 0)
		return;
	write_fully(fd, "ready\n", 6);
	if (fd > STDERR_FILENO)
		close(fd);
}

static int start(struct session *session)
{
	struct capture *capture = session->capture;
	int err = capture->ops->attach(capture);

	if (err)
		return err;
	err = begin_trace(session);
	if (err && capture->options->launch)
		log_note("the command was not started");
	err = err ?: capture->ops->start(capture);
	session->ready = monotonic_now() + capture->warm_up;
	return err
		       ?: targets__describe(capture->targets, capture->sink,
					    capture->sched == SCHED_SCOPE_ALL);
}

static int end_round(struct session *session)
{
	struct capture *capture = session->capture;
	const struct session_options *options = capture->options;
	int err;

	capture->complete_until = monotonic_now();
	err = capture->ops->end_round(capture) ?: write_clocks(session, capture->complete_until);
	session->bytes_at_round = capture->result.tally.bytes;
	/* Chunks of all sizes and ages leave holes in the heap, which would add up over weeks. */
	if (++session->rounds % TRIM_EVERY_ROUNDS == 0)
		malloc_trim(0);
	options->on_progress(options->context, &capture->result.tally,
			     monotonic_now() - session->start);
	return err;
}

static bool has_targets(struct capture *capture)
{
	return targets__have_live_root(capture->targets) || capture->ops->has_children(capture);
}

static void wait_until(struct session *session, s64 deadline)
{
	const struct targets *targets = session->capture->targets;
	s64 left = MAX(deadline - monotonic_now(), 0);
	struct pollfd fds[] = {
		{ .fd = session->capture->fd, .events = POLLIN },
		{ .fd = session->signal_fd, .events = POLLIN },
		{ .fd = targets->roots.count ? targets->roots.items[targets->roots.count - 1].pidfd
					     : -1,
		  .events = POLLIN },
	};

	ppoll(fds, ARRAY_SIZE(fds), &(struct timespec){ left / NS_PER_S, left % NS_PER_S }, NULL);
	if (fds[1].revents)
		take_signals(session);
}

static bool is_told_to_stop(const struct capture *capture)
{
	return capture->result.signal || (capture->options->is_done && *capture->options->is_done);
}

static int record_until(struct session *session, s64 deadline)
{
	struct capture *capture = session->capture;
	const struct session_result *result = &capture->result;
	s64 next_round = monotonic_now() + ROUND_PERIOD;
	int err = 0;

	while (!err && !is_told_to_stop(capture) && monotonic_now() < deadline &&
	       has_targets(capture)) {
		wait_until(session, MIN(deadline, next_round));
		err = capture->ops->read(capture);
		if (!err && (monotonic_now() >= next_round ||
			     result->tally.bytes - session->bytes_at_round >= ROUND_BYTES)) {
			err = end_round(session);
			next_round = monotonic_now() + ROUND_PERIOD;
		}
	}
	return err;
}

static int finish(struct session *session)
{
	struct capture *capture = session->capture;
	s64 end;
	int err = capture->ops->stop(capture, &end);

	capture->result.duration = end - session->start;
	session->next_time_sync = 0;
	err = err ?: write_clocks(session, end);
	err = err ?: write_end_chunk(&capture->sink, end);
	return err ?: capture->ops->deliver ? capture->ops->deliver(capture) : 0;
}

/* Returns -ENOEXEC if the command does not run. */
static int set_off(struct session *session)
{
	const struct session_options *options = session->capture->options;
	int err;

	if (options->launch) {
		signal_readiness(session);
		if (session->capture->result.signal)
			return fail(ECANCELED, "interrupted before the command was started");
		err = launch__release(options->launch);
		if (err)
			return err;
	}
	err = options->on_start ? options->on_start(options->context) : 0;
	if (!err && !options->launch)
		signal_readiness(session);
	return err;
}

int session__run(struct session *session, struct chunk_sink sink, struct session_result *result)
{
	struct capture *capture = session->capture;
	const struct session_options *options = capture->options;
	int err;

	err = catch_signals(session)
		      ?: stall_watch__new(sink,
					  "events are lost, and counted, once the buffers are full",
					  &session->watch);
	if (err)
		return err;
	capture->sink = stall_watch__sink(session->watch);
	err = start(session);
	err = err ?: record_until(session, session->ready);
	if (!err)
		err = set_off(session);
	if (!err)
		err = record_until(session, options->duration ? session->ready + options->duration
							      : INT64_MAX);
	if (!err)
		err = finish(session);
	else if (err == -ENOEXEC)
		finish(session); /* so that a pipe's reader gets a whole trace */
	*result = capture->result;
	return err;
}
