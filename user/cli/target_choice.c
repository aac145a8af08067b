// SPDX-License-Identifier: BSD-3-Clause
#include "cli/target_choice.h"

#include <getopt.h>
#include <limits.h>
#include <signal.h>

#include "cli/command.h"
#include "record/host/capabilities.h"
#include "record/host/cgroup.h"
#include "record/probes/collector_file.h"
#include "record/probes/probe_spec.h"
#include "util/log.h"
#include "util/units.h"

/* How long a command gets to end after the recording has. */
#define COMMAND_GRACE_MS 3000

static int parse_pids(pid_vec *pids, const char *name, const char *list)
{
	char *copy = xstrdup(list), *rest = copy;
	bool is_good = true;
	s64 pid;

	while (is_good && rest) {
		is_good = parse_integer(strsep(&rest, ","), 1, INT_MAX, &pid);
		if (is_good)
			vec_push(pids, (pid_t)pid);
	}
	free(copy);
	return is_good ? STATUS_OK
		       : usage_error(name, "-p takes process ids, as in 1234,1240, not '%s'", list);
}

/* `-p $(pidof nginx)` gives several words. */
static int parse_pid_words(pid_vec *pids, const char *name, char **argv)
{
	s64 pid;
	int status = parse_pids(pids, name, optarg);

	for (; argv[optind] && parse_integer(argv[optind], 1, INT_MAX, &pid); optind++)
		vec_push(pids, (pid_t)pid);
	return status;
}

/* Takes over `problem`, which may be NULL. */
static int check_spec(const char *name, const char *option, struct probe_spec *spec, char *problem)
{
	int status = problem ? usage_error(name, "%s %s", option, problem) : STATUS_OK;

	probe_spec__deinit(spec);
	free(problem);
	return status;
}

static int parse_requests(enum request_scope *scope, const char *name, const char *text)
{
	static const char *const words[] = {
		[REQUESTS_AUTO] = "auto", [REQUESTS_SOCKETS] = "sockets", [REQUESTS_OFF] = "off"
	};

	for (*scope = 0; *scope < ARRAY_SIZE(words); ++*scope)
		if (!strcmp(text, words[*scope]))
			return STATUS_OK;
	return usage_error(name, "--requests takes auto, sockets or off, not '%s'", text);
}

int target_options__parse(struct target_options *options, struct session_options *session,
			  const char *name, int option, char **argv)
{
	struct probe_spec spec;

	switch (option) {
	case 'u':
		vec_push(&session->functions, optarg);
		return check_spec(name, "-u", &spec, probe_spec__parse_function(&spec, optarg));
	case OPT_PROBE:
		vec_push(&session->probes, optarg);
		return check_spec(name, "--probe", &spec, probe_spec__parse(&spec, optarg));
	case OPT_PROBES:
		vec_push(&session->presets, optarg);
		return STATUS_OK;
	case 'p':
		return parse_pid_words(&options->pids, name, argv);
	case 'a':
		options->all = true;
		return STATUS_OK;
	case OPT_CGROUP:
		if (options->cgroup)
			return usage_error(name,
					   "--cgroup can be given once; name a common parent");
		options->cgroup = optarg;
		return STATUS_OK;
	case 'd':
		if (parse_duration(optarg, &session->duration) && session->duration > 0 &&
		    session->duration < INT64_MAX / 2)
			return STATUS_OK;
		return usage_error(name, "-d takes a duration, as in 500ms or 10s, not '%s'",
				   optarg);
	case OPT_NO_CHILDREN:
		session->no_children = options->no_children = true;
		return STATUS_OK;
	case OPT_REQUESTS:
		return parse_requests(&session->requests, name, optarg);
	case OPT_USER:
		options->user = optarg;
		return STATUS_OK;
	default:
		return option_error(name, option, argv);
	}
}

static bool is_wide(const struct target_options *options)
{
	return options->all || options->cgroup;
}

int target_options__finish(struct target_options *options, const char *name, int argc, char **argv)
{
	options->command = optind < argc ? argv + optind : NULL;
	if (!options->command && !options->pids.count && !is_wide(options))
		return usage_error(
			name,
			"nothing to record: give a command after --, or -p PID, -a or --cgroup PATH");
	if (options->all + !!options->cgroup + !!options->pids.count > 1)
		return usage_error(name, "give only one of -p, -a and --cgroup");
	if (is_wide(options) && options->no_children)
		return usage_error(name, "--no-children does not go with -a or --cgroup");
	if (options->user && !options->command)
		return usage_error(name, "--user is for a command, and there is none");
	return STATUS_OK;
}

static int prepare_command(struct target_choice *choice, const struct target_options *options,
			   struct session_options *session)
{
	struct launch_options launch = {
		.argv = options->command,
		.user = options->user ? &choice->command_user : &choice->caller,
		.keep_off_stdout = options->keep_off_stdout,
		.private_fd = session->ready_fd,
	};
	int err = options->user ? user__find(options->user, &choice->command_user) : 0;

	err = err ?: choose_collector(&choice->collector);
	launch.collector = session->collector = choice->collector;
	session->launch = &choice->launch;
	if (!err && !tracer__is_permitted()) {
		session->folder = &choice->folder;
		err = save_folder__make(&choice->folder, session, launch.user);
	}
	err = err ?: launch__prepare(&choice->launch, &launch);
	return err ?: targets__add(&choice->targets, choice->launch.pid);
}

static int choose_scope(const struct target_options *options, struct session_options *session)
{
	if (!tracer__is_permitted())
		return is_wide(options) ? fail(EPERM, "-a and --cgroup need root; run it with sudo")
					: 0;
	if (!procfs__is_ours())
		return fail(
			ENOTSUP,
			"/proc is missing or belongs to another pid namespace, so its pids are not ours; mount this one's, as 'unshare --mount-proc' does");
	if (!is_wide(options))
		return 0;
	if (!procfs__in_first_pid_namespace())
		log_note(
			"only the processes of this pid namespace are recorded; for all, record from the host or start the container with --pid=host");
	session->scope = options->all ? TARGET_SCOPE_MACHINE : TARGET_SCOPE_CGROUP;
	return options->all ? 0 : cgroup__find(options->cgroup, &session->cgroup);
}

int target_choice__init(struct target_choice *choice, const struct target_options *options,
			struct session_options *session)
{
	int err = choose_scope(options, session);

	choice->launch.channel = -1;
	choice->caller = user__caller();
	vec_for_each(pid, &options->pids)
		err = err ?: targets__add(&choice->targets, *pid);
	if (!err && options->pids.count && !tracer__is_permitted())
		err = fail(
			EPERM,
			"recording a running process needs root, or %s; run it with sudo, or start the program with 'seatrace record -- COMMAND'",
			capabilities__names(capabilities__lacking_for_bpf()).text);
	return err ?: options->command ? prepare_command(choice, options, session) : 0;
}

int target_choice__end(struct target_choice *choice, const struct target_options *options,
		       const struct session_result *result, int err)
{
	struct launch *launch = &choice->launch;
	int signal = result->signal ?: SIGTERM;

	if (!options->command)
		return err ? STATUS_FAILED : STATUS_OK;
	if (err == -ENOEXEC)
		return launch__end(launch, 0, COMMAND_GRACE_MS) ? launch->status : LAUNCH_FAILED;
	if (err) {
		bool was_started = launch->pid && launch->channel < 0;

		/* Our own trouble must not harm a command that is under way. */
		if (!launch__end(launch, 0, was_started ? 0 : COMMAND_GRACE_MS))
			log_note("the command goes on unrecorded, as process %d", launch->pid);
		else if (was_started)
			log_note("the command has ended, with status %d", launch->status);
		return LAUNCH_FAILED;
	}
	if (launch__end(launch, 0, 0))
		return launch->status;
	if (!launch__end(launch, result->signal_reached_all ? 0 : signal, COMMAND_GRACE_MS)) {
		log_note("the command goes on unrecorded, as process %d", launch->pid);
		return STATUS_OK;
	}
	/* To be ended because the time was up is no failure of the command's. */
	return !result->signal && launch->status == 128 + signal ? STATUS_OK : launch->status;
}

void target_choice__deinit(struct target_choice *choice)
{
	save_folder__deinit(&choice->folder);
	targets__deinit(&choice->targets);
	user__deinit(&choice->caller);
	user__deinit(&choice->command_user);
	free(choice->collector);
}
