// SPDX-License-Identifier: BSD-3-Clause
#include "record/session.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "record/collector_file.h"
#include "util/file.h"
#include "util/log.h"
#include "wire/counter.h"

/*
 * A round ends with everything so far on disk. Its period bounds what a killed recorder loses, and
 * its size what a reader must hold.
 */
#define ROUND_PERIOD (100 * NS_PER_MS)
#define ROUND_BYTES (32U << 20)
#define SCANS_PER_ROUND 4
#define SCAN_EVERY_ROUNDS 5

/* A thread can fill half a megabyte a millisecond, and the recorder may have to wait for a CPU. */
#define MAX_DEFAULT_RING (32U << 20)
#define MIN_DEFAULT_RING (4U << 20)
#define DEFAULT_RINGS_TOTAL (512U << 20)
#define MAX_WAKE_UP_BYTES (1U << 20)
#define RECORDER_NICENESS (-15)

struct session {
	const struct session_options *options;
	struct targets *targets;
	struct tracer *tracer;
	struct rings *rings;
	struct probes probes;
	struct chunk_sink sink;
	struct session_result result;
	int signal_fd;
	s64 start;
	s64 ready;
	u64 rounds;
	u64 bytes_at_round;
};

static s64 now(void)
{
	return (s64)read_clock(CLOCK_MONOTONIC);
}

const char *sched_scope__name(enum sched_scope scope)
{
	static const char *const names[] = { "all", "target", "none" };

	return names[scope];
}

static u32 default_ring_bytes(void)
{
	u64 cpus = MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
	u32 bytes = MAX_DEFAULT_RING;

	while (bytes > MIN_DEFAULT_RING && bytes * cpus > DEFAULT_RINGS_TOTAL)
		bytes /= 2;
	return bytes;
}

/* Both are wishes: recording works without them. */
static void claim_resources(void)
{
	struct rlimit files;

	setpriority(PRIO_PROCESS, 0, MIN(getpriority(PRIO_PROCESS, 0), RECORDER_NICENESS));
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

int session__new(const struct session_options *options, struct targets *targets,
		 struct session **result)
{
	u32 ring_bytes = options->ring_bytes ?: default_ring_bytes();
	struct settings settings = { .sched_scope = options->sched,
				     .ring_bytes = ring_bytes,
				     .wake_up_bytes = MIN(ring_bytes / 4, MAX_WAKE_UP_BYTES),
				     .follow_children = !options->no_children,
				     .start_paused = options->start_paused,
				     .want_sync = options->sync,
				     .want_heap = options->heap };
	struct session *session;
	struct tracer *tracer;
	int err;

	claim_resources();
	err = tracer__new(settings, &tracer);
	if (err)
		return err;
	session = xmalloc(sizeof(*session));
	*session = (struct session){ .options = options,
				     .targets = targets,
				     .tracer = tracer,
				     .probes = { .tracer = tracer, .by_pid = options->no_children },
				     .result.ring_bytes = ring_bytes,
				     .signal_fd = -1 };
	*result = session;
	return 0;
}

void session__free(struct session *session)
{
	if (!session)
		return;
	rings__free(session->rings);
	probes__deinit(&session->probes);
	tracer__free(session->tracer);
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
	sigaddset(&signals, SIGCHLD);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN) /* nohup */
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	session->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	return session->signal_fd < 0 ? fail(errno, "cannot wait for signals: %s", strerror(errno))
				      : 0;
}

static void take_signals(struct session *session)
{
	struct signalfd_siginfo info;

	while (read(session->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		session->result.signal = (int)info.ssi_signo;
		session->result.signal_reached_all = info.ssi_code == SI_KERNEL;
	}
}

static int write_clocks(struct session *session, s64 complete_until)
{
	struct clock_point point = read_all_clocks();

	return write_clock_chunk(&session->sink, &point, complete_until);
}

static int begin_trace(struct session *session)
{
	const struct session_options *options = session->options;
	char *sched = xasprintf("sched=%s", sched_scope__name(options->sched));
	char *command = xasprintf("command=%s", options->command_line);
	int err;

	session->start = now();
	err = write_host_chunk(&session->sink, session->start,
			       (const char *[]){ sched, command, NULL });
	free(sched);
	free(command);
	return err ?: write_clocks(session, session->start);
}

static int attach_to_running(struct session *session)
{
	char *own_collector = own_collector_path();
	int result = 0;

	for (size_t i = 0; result >= 0 && i < session->targets->roots.count; i++) {
		pid_t pid = session->targets->roots.items[i].pid;

		result = probes__cover_process(&session->probes, pid);
		/* If it loads one later, ours is the likeliest. */
		if (!result && own_collector)
			result = probes__attach_path(&session->probes, own_collector, pid);
	}
	session->probes.late_attaches = 0;
	free(own_collector);
	return MIN(result, 0);
}

static int attach(struct session *session)
{
	const struct session_options *options = session->options;
	struct launch *launch = options->launch;
	int err = targets__mark(session->targets, session->tracer,
				!options->no_children && session->targets->roots.count > !!launch);

	if (launch)
		err = err ?: probes__attach_path(&session->probes, options->collector, launch->pid);
	if (session->targets->roots.count > !!launch)
		err = err ?: attach_to_running(session);
	return err;
}

static void signal_readiness(struct session *session)
{
	int fd = session->options->ready_fd;

	session->ready = now();
	if (fd < 0)
		return;
	write_fully(fd, "ready\n", 6);
	if (fd > STDERR_FILENO)
		close(fd);
}

static void on_target(void *context, const struct record_task *record)
{
	targets__follow(context, record);
}

static int start(struct session *session)
{
	const struct session_options *options = session->options;
	struct rings_listener listener = { session->targets, on_target };
	int err = rings__new(session->tracer, session->sink, listener, &session->rings);

	err = err ?: attach(session);
	err = err ?: begin_trace(session);
	if (err)
		return err;
	tracer__set_recording(session->tracer, true);
	/* A thread that has begun a batch announces itself only with its next one. */
	session->ready =
		now() + (session->targets->roots.count > !!options->launch ? BATCH_MAX_AGE_NS : 0);
	rings__flush_cpus(session->rings);
	return targets__describe(session->targets, session->sink,
				 options->sched == SCHED_SCOPE_ALL);
}

static int look_for_collectors(struct session *session, size_t more)
{
	u64 late;

	targets__scan(session->targets, &session->probes, more);
	late = session->probes.late_attaches;
	session->probes.late_attaches = 0;
	if (!late)
		return 0;
	log_warning(
		"a target loaded a collector before there was a probe on it, so its first events may be missing; start it with " COLLECTOR_VARIABLE
		" naming the one that is recorded");
	return rings__add_loss(session->rings, LOSS_UNREAD, now() - ROUND_PERIOD, late);
}

static int end_round(struct session *session)
{
	const struct tally *tally = rings__tally(session->rings);
	s64 complete_until = now();
	int err;

	rings__flush_cpus(session->rings);
	err = rings__write_all(session->rings, false) ?: write_clocks(session, complete_until);
	session->bytes_at_round = tally->bytes;
	session->options->on_progress(session->options->context, tally, now() - session->start);
	if (session->rounds++ % SCAN_EVERY_ROUNDS == 0)
		err = err ?: look_for_collectors(session, SCANS_PER_ROUND);
	return err;
}

static bool has_targets(struct session *session)
{
	return targets__have_live_root(session->targets) ||
	       tracer__has_live_children(session->tracer);
}

static void wait_until(struct session *session, s64 deadline)
{
	const struct targets *targets = session->targets;
	s64 left = MAX(deadline - now(), 0);
	struct pollfd fds[] = {
		{ .fd = rings__fd(session->rings), .events = POLLIN },
		{ .fd = session->signal_fd, .events = POLLIN },
		{ .fd = targets->roots.count ? targets->roots.items[targets->roots.count - 1].pidfd
					     : -1,
		  .events = POLLIN },
	};

	ppoll(fds, ARRAY_SIZE(fds), &(struct timespec){ left / NS_PER_S, left % NS_PER_S }, NULL);
	if (fds[1].revents)
		take_signals(session);
}

static int record_until(struct session *session, s64 deadline)
{
	const struct tally *tally = rings__tally(session->rings);
	s64 next_round = now() + ROUND_PERIOD;
	int err = 0;

	while (!err && !session->result.signal && now() < deadline && has_targets(session)) {
		wait_until(session, MIN(deadline, next_round));
		err = rings__read(session->rings) ?: look_for_collectors(session, 0);
		if (!err && (now() >= next_round ||
			     tally->bytes - session->bytes_at_round >= ROUND_BYTES)) {
			err = end_round(session);
			next_round = now() + ROUND_PERIOD;
		}
	}
	return err;
}

static int finish(struct session *session)
{
	s64 end;
	int err = look_for_collectors(session, SCANS_PER_ROUND);

	/* Twice: the first time makes room for what did not fit, and lets a probe under way end. */
	rings__flush_cpus(session->rings);
	err = err ?: rings__read(session->rings);
	rings__flush_cpus(session->rings);
	tracer__set_recording(session->tracer, false);
	end = now();
	/* A hook that had begun has time to commit, and the last two clock points lie apart. */
	usleep(1000);
	err = err ?: rings__write_all(session->rings, true);
	err = err ?: write_clocks(session, end);
	session->result.duration = end - session->start;
	return err ?: write_end_chunk(&session->sink, end);
}

int session__run(struct session *session, struct chunk_sink sink, struct session_result *result)
{
	const struct session_options *options = session->options;
	int err;

	session->sink = sink;
	err = catch_signals(session) ?: start(session);
	err = err ?: record_until(session, session->ready);
	if (!err) {
		int launch_err = 0;

		signal_readiness(session);
		if (options->launch && !session->result.signal)
			launch_err = launch__release(options->launch);
		if (!launch_err)
			err = record_until(session, options->duration
							    ? session->ready + options->duration
							    : INT64_MAX);
		err = err ?: finish(session) ?: launch_err;
	}
	tracer__set_recording(session->tracer, false);
	if (session->rings)
		session->result.tally = *rings__tally(session->rings);
	session->result.saw_collector =
		session->probes.saw_collector_mapped || tracer__saw_collector(session->tracer);
	session->result.saw_libgomp = session->probes.saw_libgomp;
	*result = session->result;
	return err;
}
