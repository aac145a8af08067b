// SPDX-License-Identifier: BSD-3-Clause
/* The last check: a real recording, kept nowhere, of a child that loads the collector. */
#include <dlfcn.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "cli/doctor_messages.h"
#include "record/host/capabilities.h"
#include "record/session/session.h"
#include "seatrace.h"
#include "util/log.h"
#include "wire/time_sync.h"

/* More than one batch holds. */
#define TASKS 3000ULL
#define PATIENCE_MS 10000

#define find_call(library, name) ((typeof(name) *)dlsym(library, #name))

static bool drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capset, &header, none);
}

/* The environment chooses the collector, so its code must not get a file's capabilities. */
static int emit_tasks(const char *collector)
{
	void *library, *domain, *name;

	if (getuid() && !drop_capabilities())
		return LAUNCH_FAILED;
	library = dlopen(collector, RTLD_NOW);
	if (!library || !find_call(library, itt_task_begin))
		return LAUNCH_FAILED;
	domain = find_call(library, itt_create_domain)("seatrace");
	name = find_call(library, itt_create_string)("doctor");
	for (u64 i = 0; i < TASKS; i++) {
		find_call(library, itt_task_begin)(domain, 0, 0, name, 0);
		find_call(library, itt_task_end)(domain, 0);
	}
	return 0;
}

/* As launch__prepare(), with no program to run. */
static int prepare_child(struct launch *launch, const char *collector)
{
	int channel[2], error;
	char byte;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel))
		return fail(errno, "cannot start a process: %s", strerror(errno));
	launch->pid = fork();
	error = errno;
	close(channel[launch->pid ? 1 : 0]);
	if (!launch->pid) {
		bool is_wanted = read(channel[1], &byte, 1) == 1;

		close(channel[1]);
		_exit(is_wanted ? emit_tasks(collector) : 0);
	}
	launch->channel = channel[0];
	if (launch->pid > 0)
		return 0;
	launch->pid = 0;
	close_fd(&launch->channel);
	return fail(error, "cannot start a process: %s", strerror(error));
}

static int discard(void *context, const struct chunk *chunk)
{
	return 0;
}

static void ignore_progress(void *context, const struct tally *tally, s64 elapsed)
{
}

static int record_child(struct launch *launch, const char *collector, bool uses_folder,
			struct session_result *result)
{
	struct save_folder folder = {};
	struct session_options options = { .sched = SCHED_SCOPE_TARGET,
					   .no_children = true,
					   .ring_bytes = 1U << 18,
					   .duration = PATIENCE_MS * NS_PER_MS,
					   .ready_fd = -1,
					   .command_line = "seatrace doctor",
					   .launch = launch,
					   .collector = collector,
					   .folder = uses_folder ? &folder : NULL,
					   .on_progress = ignore_progress };
	struct session *session = NULL;
	struct targets targets = {};
	int err = uses_folder ? save_folder__make(&folder, &options, &(struct user){}) : 0;

	if (!err)
		err = prepare_child(launch, collector);
	if (!err)
		err = targets__add(&targets, launch->pid);
	if (!err)
		err = session__new(&options, &targets, &session);
	if (!err)
		err = session__run(session, (struct chunk_sink){ discard }, result);
	session__free(session);
	launch__end(launch, SIGKILL, PATIENCE_MS);
	save_folder__deinit(&folder);
	targets__deinit(&targets);
	return err;
}

void check_recording(check_vec *checks, const char *collector, bool uses_folder)
{
	static const char *const settings[] = { "INTEL_SEA_SAVE_TO", "INTEL_SEA_FILTER",
						"INTEL_SEA_FEATURES", "INTEL_SEA_RING",
						"INTEL_SEA_AUTOCUT" };
	struct messages messages = messages__divert();
	struct session_result result = {};
	struct launch launch = { .channel = -1 };
	sigset_t signals;
	int err;

	/* The trial is to leave no file, and no line in the machine's ftrace buffer. */
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		unsetenv(settings[i]);
	setenv(TRACE_MARKER_VARIABLE, "/dev/null", 1);
	sigprocmask(SIG_BLOCK, NULL, &signals);
	err = record_child(&launch, collector, uses_folder, &result);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	messages__judge(&messages, checks, "recording", err);
	if (err)
		return;
	if (result.signal)
		raise(result.signal);
	if (result.tally.itt_events == 2 * TASKS) {
		checks__add(checks, "recording", VERDICT_OK,
			    "all %llu events of a trial arrive through %s", 2 * TASKS,
			    uses_folder ? "a folder" : "BPF");
	} else if (launch.status == LAUNCH_FAILED) {
		checks__add(checks, "recording", VERDICT_FAILED, "%s does not load", collector);
		checks__advise(checks, "build it for this machine, and keep it off noexec mounts");
	} else {
		checks__add(checks, "recording", VERDICT_FAILED,
			    "%" PRIu64 " of the %llu events of a trial arrive",
			    result.tally.itt_events, 2 * TASKS);
		checks__advise(checks, "replace %s with the collector of this release", collector);
	}
}
