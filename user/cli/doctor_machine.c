// SPDX-License-Identifier: BSD-3-Clause
/* What this machine lets us do. Where trying is harmless, a check tries. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <tracefs.h>

#include "cli/doctor_messages.h"
#include "record/bpf/tracer.h"
#include "record/host/capabilities.h"
#include "record/host/procfs.h"
#include "record/probes/collector_file.h"
#include "record/tracefs/trace_instance.h"
#include "util/file.h"
#include "wire/counter.h"

#define OLDEST_MAJOR 6
#define OLDEST_MINOR 1
#define BTF_PATH "/sys/kernel/btf/vmlinux"
#define LOCKDOWN_PATH "/sys/kernel/security/lockdown"
#define PARANOID_PATH "/proc/sys/kernel/perf_event_paranoid"
#define MAX_USABLE_PARANOID 2
#define FIRST_USER_NAMESPACE 0xeffffffdU

struct machine {
	check_vec *checks;
	bool has_capabilities;
	/* What it means if BPF does not work. Only who lacks the capabilities gets a folder. */
	enum verdict without_bpf;
	char *collector;
};

struct setting {
	char text[128];
};

/* The first line of a file; empty if there is none. */
static struct setting read_setting(const char *path)
{
	struct setting setting;
	byte_vec text = {};

	read_file_at(AT_FDCWD, path, sizeof(setting.text) - 1, &text);
	snprintf(setting.text, sizeof(setting.text), "%s", (char *)text.items);
	setting.text[strcspn(setting.text, "\n")] = '\0';
	vec_free(&text);
	return setting;
}

static bool is_in_user_namespace(void)
{
	struct stat status;

	return !stat("/proc/self/ns/user", &status) && status.st_ino != FIRST_USER_NAMESPACE;
}

static void check_kernel(check_vec *checks)
{
	struct utsname system = {};
	long major, minor;
	char *rest;

	uname(&system);
	major = strtol(system.release, &rest, 10);
	minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
	if (major > OLDEST_MAJOR || (major == OLDEST_MAJOR && minor >= OLDEST_MINOR)) {
		checks__add(checks, "kernel", VERDICT_OK, "Linux %s on %s", system.release,
			    system.machine);
		return;
	}
	/* Vendors backport, so only loading the programs can tell. */
	checks__add(checks, "kernel", VERDICT_WARNING, "Linux %s is older than any that was tested",
		    system.release);
	checks__advise(checks, "use Linux %d.%d or later", OLDEST_MAJOR, OLDEST_MINOR);
}

static void check_capabilities(const struct machine *machine)
{
	const char *name = "capabilities";
	check_vec *checks = machine->checks;
	u64 extras = CAPABILITY(SYS_PTRACE) | CAPABILITY(SYSLOG), lacking;

	if (!machine->has_capabilities) {
		checks__add(checks, name, machine->without_bpf,
			    "without %s, only 'record -- COMMAND' works, and it sees no wake-ups",
			    capabilities__names(capabilities__lacking_for_bpf()).text);
		checks__advise(
			checks,
			"use sudo, or grant what is missing; before Linux 6.6 it takes CAP_SYS_ADMIN");
		return;
	}
	if (is_in_user_namespace()) {
		checks__add(checks, name, VERDICT_FAILED,
			    "they hold only inside a user namespace, which BPF does not accept");
		checks__advise(checks,
			       "record from the host, or start the container with --userns=host");
		return;
	}
	if (capabilities__lacking(CAPABILITY(DAC_OVERRIDE)))
		extras |= CAPABILITY(DAC_READ_SEARCH);
	if (capabilities__lacking(CAPABILITY(SYS_ADMIN)))
		extras |= CAPABILITY(CHECKPOINT_RESTORE);
	lacking = capabilities__lacking(extras);
	if (!lacking) {
		checks__add(checks, name, VERDICT_OK, "enough for any process");
		return;
	}
	checks__add(checks, name, VERDICT_WARNING,
		    "enough for your own processes, but not for%s%s%s",
		    lacking & (CAPABILITY(SYS_PTRACE) | CAPABILITY(DAC_READ_SEARCH))
			    ? " other users' processes,"
			    : "",
		    lacking & CAPABILITY(CHECKPOINT_RESTORE) ? " deleted collectors," : "",
		    lacking & CAPABILITY(SYSLOG) ? " names of kernel functions," : "");
	*strrchr(checks->items[checks->count - 1].finding, ',') = '\0';
	checks__advise(checks, "grant %s", capabilities__names(lacking).text);
}

static void check_btf(const struct machine *machine)
{
	if (!access(BTF_PATH, R_OK)) {
		checks__add(machine->checks, "btf", VERDICT_OK, BTF_PATH);
		return;
	}
	/* libbpf also looks for a vmlinux on disk, so this alone is no failure. */
	checks__add(machine->checks, "btf", VERDICT_WARNING, "cannot read " BTF_PATH ": %s",
		    strerror(errno));
	checks__advise(machine->checks,
		       "mount sysfs, and use a kernel built with CONFIG_DEBUG_INFO_BTF");
}

static void check_lockdown(const struct machine *machine)
{
	struct setting modes = read_setting(LOCKDOWN_PATH);
	check_vec *checks = machine->checks;

	if (strstr(modes.text, "[confidentiality]")) {
		checks__add(checks, "lockdown", machine->without_bpf,
			    "confidentiality, which keeps BPF from reading the kernel's memory");
		checks__advise(checks, "boot with lockdown=integrity");
	} else if (*modes.text) {
		checks__add(checks, "lockdown", VERDICT_OK, "%s",
			    strstr(modes.text, "[integrity]") ? "integrity, which allows tracing"
							      : "none");
	} else {
		checks__add(checks, "lockdown", VERDICT_SKIPPED, "there is no " LOCKDOWN_PATH);
	}
}

static void check_collector(struct machine *machine, bool is_needed)
{
	struct messages messages = messages__divert();
	int err = choose_collector(&machine->collector);
	const char *named = getenv(COLLECTOR_VARIABLE);
	check_vec *checks = machine->checks;
	char *resolved;

	messages__judge(&messages, checks, "collector", err);
	if (err) {
		/* A running process brings its own. */
		if (!is_needed)
			checks->items[checks->count - 1].verdict = VERDICT_WARNING;
		return;
	}
	resolved = named && *named ? realpath(named, NULL) : xstrdup(machine->collector);
	if (resolved && !strcmp(resolved, machine->collector)) {
		checks__add(checks, "collector", VERDICT_OK, "%s", machine->collector);
	} else {
		checks__add(checks, "collector", VERDICT_WARNING,
			    COLLECTOR_VARIABLE " names %s, which is no seatrace collector", named);
		checks__advise(checks, "unset it, or set it to %s", machine->collector);
	}
	free(resolved);
}

/* The probe is for this process alone, which never maps the file, so no code is touched. */
static void check_uprobes(const struct machine *machine, struct tracer *tracer)
{
	int fd = tracer && machine->collector ? open(machine->collector, O_RDONLY | O_CLOEXEC) : -1;
	struct messages messages;
	int err;

	if (fd >= 0) {
		messages = messages__divert();
		err = tracer__attach_collector(tracer, fd, machine->collector, getpid(), NULL);
		messages__judge(&messages, machine->checks, "uprobes", err);
		if (!err)
			checks__add(machine->checks, "uprobes", VERDICT_OK,
				    "a probe on the collector attaches");
		close(fd);
	} else if (!access("/sys/bus/event_source/devices/uprobe", F_OK)) {
		checks__add(machine->checks, "uprobes", VERDICT_SKIPPED,
			    "the kernel has them, but none could be tried");
	} else {
		checks__add(machine->checks, "uprobes", VERDICT_WARNING,
			    "sysfs does not list them");
		checks__advise(machine->checks,
			       "mount sysfs, and use a kernel built with CONFIG_UPROBE_EVENTS");
	}
}

/* Returns NULL unless the programs load. They stay idle, since nothing is being recorded. */
static void check_signals(check_vec *checks, const struct tracer *tracer)
{
	static const char *const subjects[SIGNALS] = {
		[SIGNAL_PACKETS] = "who sent a packet",
		[SIGNAL_TIMERS] = "which timer ended a sleep",
		[SIGNAL_TICKS] = "what running went to",
		[SIGNAL_HANDLERS] = "time in signal handlers",
		[SIGNAL_DISKS] = "who loaded a disk",
		[SIGNAL_SOCKETS] = "requests on sockets",
	};
	char *missing = NULL;

	for (int signal = 0; signal < SIGNALS; signal++) {
		char *others = missing;

		if (!subjects[signal] || !tracer__lacks_signal(tracer, signal))
			continue;
		missing = xasprintf("%s%s%s", others ?: "", others ? ", " : "", subjects[signal]);
		free(others);
	}
	if (missing) {
		checks__add(checks, "signals", VERDICT_WARNING, "this kernel does not show %s",
			    missing);
		checks__advise(
			checks,
			"'why' is vaguer here; use a distribution's kernel, which has the tracepoints");
	} else {
		checks__add(checks, "signals", VERDICT_OK, "the kernel has all that 'why' can use");
	}
	free(missing);
}

static struct tracer *check_bpf(const struct machine *machine)
{
	struct settings settings = { .sched_scope = SCHED_SCOPE_ALL,
				     .ring_bytes = getpagesize(),
				     .follow_children = true };
	struct tracer *tracer = NULL;
	struct messages messages;
	int err;

	if (!machine->has_capabilities) {
		checks__add(machine->checks, "bpf", VERDICT_SKIPPED,
			    "loading the programs takes the capabilities");
		return NULL;
	}
	messages = messages__divert();
	err = tracer__new(settings, &tracer);
	messages__judge(&messages, machine->checks, "bpf", err);
	if (!err)
		checks__add(machine->checks, "bpf", VERDICT_OK, "the programs load and attach");
	if (err && !capabilities__lacking(CAPABILITY(SYS_ADMIN))) {
		char *fix = machine->checks->items[machine->checks->count - 1].fix;

		checks__advise(
			machine->checks,
			"%s; until then only 'record -- COMMAND' works, with less of the scheduler",
			fix);
		free(fix);
	}
	return tracer;
}

static void check_tracefs(check_vec *checks)
{
	int err = trace_root__open();
	char *instances = err ? NULL : tracefs_get_tracing_file("instances");

	if (err) {
		checks__add(checks, "tracefs", VERDICT_WARNING,
			    "-e cannot work: tracefs is not mounted for writing, and cannot be: %s",
			    strerror(-err));
		checks__advise(
			checks,
			err == -ENODEV
				? "use a kernel built with CONFIG_FTRACE"
				: "use sudo, or have root run 'mount -t tracefs tracefs /sys/kernel/tracing'");
	} else if (!instances || faccessat(AT_FDCWD, instances, W_OK, AT_EACCESS)) {
		checks__add(checks, "tracefs", VERDICT_WARNING,
			    "-e cannot work: no instance can be made: %s", strerror(errno));
		checks__advise(checks, "use sudo, or grant CAP_DAC_OVERRIDE");
	} else {
		checks__add(checks, "tracefs", VERDICT_OK, "-e can make its instance");
	}
	tracefs_put_tracing_file(instances);
}

static void check_perf(const struct machine *machine)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1 };
	struct setting level = read_setting(PARANOID_PATH);
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	check_vec *checks = machine->checks;
	int error = errno;

	if (fd >= 0) {
		checks__add(checks, "perf", VERDICT_OK,
			    "events open, with kernel.perf_event_paranoid at %s",
			    *level.text ? level.text : "an unknown level");
		close(fd);
		return;
	}
	checks__add(
		checks, "perf", VERDICT_WARNING, "%s: perf_event_open fails: %s",
		machine->has_capabilities
			? "-a, --cgroup, -g and -F cannot work, and a brief child with its own collector can go unnoticed"
			: "there will be no scheduler events",
		strerror(error));
	if (error == EACCES && strtol(level.text, NULL, 10) > MAX_USABLE_PARANOID)
		checks__advise(
			checks,
			"use sudo, grant CAP_SYS_ADMIN, or run 'sysctl kernel.perf_event_paranoid=%d'; it is %s",
			MAX_USABLE_PARANOID, level.text);
	else if (has_syscall_filter())
		checks__advise(
			checks,
			"allow perf_event_open in the seccomp filter that this process runs under");
	else
		checks__advise(
			checks,
			"use a kernel built with CONFIG_PERF_EVENTS, and a security policy that allows them");
}

static void check_clock(check_vec *checks)
{
	struct setting source = read_setting(CLOCKSOURCE_PATH);

	if (!strcmp(source.text, COUNTER_CLOCKSOURCE)) {
		checks__add(checks, "clock", VERDICT_OK,
			    "the clocksource is %s, so events read the CPU's counter", source.text);
		return;
	}
	checks__add(checks, "clock", VERDICT_WARNING,
		    "the clocksource is %s, so each event calls clock_gettime, which costs more",
		    *source.text ? source.text : "unknown");
	checks__advise(checks, *source.text ? "if the kernel offers " COUNTER_CLOCKSOURCE
					      ", write that to " CLOCKSOURCE_PATH
					    : "mount sysfs");
}

static void check_pid_namespace(check_vec *checks)
{
	if (!procfs__is_ours()) {
		checks__add(checks, "pid_namespace", VERDICT_FAILED,
			    "/proc is missing, or belongs to another pid namespace");
		checks__advise(checks,
			       "mount this namespace's own, as 'unshare --mount-proc' does");
	} else if (!procfs__in_first_pid_namespace()) {
		checks__add(
			checks, "pid_namespace", VERDICT_WARNING,
			"inside one, so processes outside it cannot be recorded, and -e cannot work");
		checks__advise(checks,
			       "record from the host, or start the container with --pid=host");
	} else {
		checks__add(checks, "pid_namespace", VERDICT_OK, "the machine's own");
	}
}

static void check_temporary_folder(check_vec *checks)
{
	const char *folder = temporary_folder();

	if (!faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS)) {
		checks__add(checks, "temporary_folder", VERDICT_OK, "events will gather in %s",
			    folder);
		return;
	}
	checks__add(checks, "temporary_folder", VERDICT_FAILED, "cannot write to %s: %s", folder,
		    strerror(errno));
	checks__advise(checks, "set TMPDIR to a folder that you can write to");
}

static bool has_failure(const check_vec *checks)
{
	vec_for_each(check, checks)
		if (check->verdict == VERDICT_FAILED)
			return true;
	return false;
}

void check_machine(check_vec *checks, bool needs_bpf)
{
	struct machine machine = { .checks = checks, .has_capabilities = tracer__is_permitted() };
	bool uses_folder = !needs_bpf && !machine.has_capabilities;
	struct tracer *tracer;

	machine.without_bpf = uses_folder ? VERDICT_WARNING : VERDICT_FAILED;
	check_kernel(checks);
	check_capabilities(&machine);
	check_btf(&machine);
	check_lockdown(&machine);
	check_collector(&machine, !needs_bpf);
	tracer = check_bpf(&machine);
	if (tracer)
		check_signals(checks, tracer);
	check_uprobes(&machine, tracer);
	tracer__free(tracer);
	check_tracefs(checks);
	check_perf(&machine);
	check_clock(checks);
	check_pid_namespace(checks);
	if (uses_folder)
		check_temporary_folder(checks);
	if (machine.collector && !has_failure(checks))
		check_recording(checks, machine.collector, uses_folder);
	else
		checks__add(checks, "recording", VERDICT_SKIPPED,
			    "a trial needs what is missing above");
	free(machine.collector);
}
