// SPDX-License-Identifier: BSD-3-Clause
/* `record`: wires the targets, the session and the file together. */
#include "cli/command.h"
#include "cli/record_summary.h"
#include "flight/metrics.h"
#include "record/host/capabilities.h"
#include "util/log.h"

/* A command that fails sooner than this, with no ITT event, was probably mistyped. */
#define FALSE_START_TIME (5 * NS_PER_S)
#define CHILD_EXIT_MS 3000

struct recording {
	struct record_options options;
	struct target_choice choice;
	struct trace_files files;
	struct destination *destination;
	struct hook hook;
	struct session_result result;
	byte_vec command_line;
};

static int on_start(void *context)
{
	return trace_files__commit(&((struct recording *)context)->files);
}

static bool has_got_going(const struct tally *tally, s64 elapsed)
{
	return tally->itt_events || elapsed >= FALSE_START_TIME;
}

static void on_progress(void *context, const struct tally *tally, s64 elapsed)
{
	struct recording *recording = context;

	if (has_got_going(tally, elapsed))
		trace_files__drop_older(&recording->files);
	show_record_progress(&recording->options, tally, elapsed,
			     __atomic_load_n(&recording->destination->size, __ATOMIC_RELAXED));
}

static void on_request(void *context, s64 time)
{
	struct recording *recording = context;

	/* One that is waiting answers this one too, so a storm of signals cannot put it off. */
	__atomic_compare_exchange_n(&recording->destination->requested_at, &(s64){ 0 }, time, false,
				    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static void on_numbered(void *hook, const char *path)
{
	hook__run(hook, path);
}

/* It runs as the owner of the traces, who alone can read them. */
static int start_hook(struct recording *recording)
{
	const struct record_options *options = &recording->options;
	struct user owner;
	int err;

	if (!options->destination.on_dump.command)
		return 0;
	owner = user__caller();
	err = hook__start(&recording->hook, &options->destination.on_dump, &owner,
			  options->session.ready_fd);
	user__deinit(&owner);
	return err;
}

static bool needs_live_events(const struct destination_options *options)
{
	return wants_flight(options) || options->rotate_bytes || options->metrics;
}

static int check_privileges(const struct record_options *options)
{
	if (!options->session.folder || !needs_live_events(&options->destination))
		return 0;
	return fail(
		EPERM,
		"--metrics, --flight and --rotate need root, or CAP_BPF and CAP_PERFMON, since without those the events are read only at the end; run it with sudo, or leave them out");
}

/* The command learns of a folder through its environment, so it is forked anew. */
static int switch_to_folder(struct target_choice *choice, struct session_options *session)
{
	struct launch_options launch = choice->launch.options;
	int err;

	launch__end(&choice->launch, 0, CHILD_EXIT_MS);
	targets__deinit(&choice->targets);
	session->folder = &choice->folder;
	err = save_folder__make(&choice->folder, session, launch.user);
	if (!err)
		err = launch__prepare(&choice->launch, &launch);
	if (!err)
		err = targets__add(&choice->targets, choice->launch.pid);
	return err;
}

/* Where the kernel is too old for our BPF, or forbids it, root gets what any user would. */
static int open_session(struct recording *recording, struct session **session)
{
	struct record_options *options = &recording->options;
	struct target_choice *choice = &recording->choice;
	bool has_fallback = !options->session.folder && !options->targets.pids.count &&
			    !session_options__need_bpf(&options->session) &&
			    !needs_live_events(&options->destination) &&
			    !capabilities__lacking(CAPABILITY(SYS_ADMIN));
	int err;

	log_errors_as_warnings(has_fallback);
	err = session__new(&options->session, &choice->targets, session);
	log_errors_as_warnings(false);
	if (!err || !has_fallback)
		return err;
	err = switch_to_folder(choice, &options->session);
	if (err)
		return err;
	return session__new(&options->session, &choice->targets, session);
}

static int open_destination(struct recording *recording)
{
	const struct destination_options *options = &recording->options.destination;
	struct trace_files *files = &recording->files;
	int err = trace_files__init(files, recording->options.output, &recording->choice.caller);

	if (err)
		return err;
	if (files->stream >= 0 && wants_numbered_files(options))
		return fail(
			EINVAL,
			"--on-dump, --trigger, --rotate and --keep need numbered files, and %s is no regular file; name one with -o",
			files->name);
	files->keep = options->keep;
	/* Its FILE is the last part of an earlier run, and the others stay too. */
	files->keeps_all = options->rotate_bytes && !options->keep;
	files->is_tentative = true;
	files->on_numbered = on_numbered;
	files->context = &recording->hook;
	if (wants_flight(options))
		return flight__new(options, files, &recording->destination);
	if (options->rotate_bytes)
		return rotation__new(options, files, &recording->destination);
	return single_file__new(files, &recording->destination);
}

static int record(struct recording *recording)
{
	struct record_options *options = &recording->options;
	struct destination *destination;
	struct metrics *metrics = NULL;
	u64 size = 0;
	struct session *session = NULL;
	int err = start_hook(recording);

	if (!err)
		err = target_choice__init(&recording->choice, &options->targets, &options->session);
	err = err ?: check_privileges(options);
	err = err ?: open_session(recording, &session);
	err = err ?: open_destination(recording);
	destination = recording->destination;
	if (!err && options->destination.metrics)
		err = metrics__new(options->destination.metrics, &recording->files, destination,
				   &metrics);
	if (!err)
		err = session__run(session,
				   metrics ? metrics__sink(metrics)
					   : (struct chunk_sink){ destination->write, destination },
				   &recording->result);
	if (destination) {
		int close_err = destination->close(destination, &size);

		err = err ?: close_err;
	}
	metrics__finish(metrics);
	if (!err)
		hook__run(&recording->hook, options->output);
	log_clear_status();
	if (!err)
		show_record_summary(options, &recording->result, size);
	session__free(session);
	return err;
}

static const char *join_arguments(byte_vec *line, int argc, char **argv)
{
	vec_append(line, "seatrace", strlen("seatrace"));
	for (int i = 0; i < argc; i++) {
		vec_push(line, ' ');
		vec_append(line, argv[i], strlen(argv[i]));
	}
	vec_push(line, '\0');
	return (const char *)line->items;
}

int record_main(int argc, char **argv)
{
	struct recording recording = {};
	struct record_options *options = &recording.options;
	int status = record_options__parse(options, argc, argv), err;

	if (!status && !options->showed_help) {
		options->session.command_line = join_arguments(&recording.command_line, argc, argv);
		options->session.is_kept_whole = !needs_live_events(&options->destination);
		options->session.on_start = on_start;
		options->session.on_progress = on_progress;
		options->session.on_request = on_request;
		options->session.context = &recording;
		err = record(&recording);
		status = target_choice__end(&recording.choice, &options->targets, &recording.result,
					    err);
		if (!err &&
		    (!status || has_got_going(&recording.result.tally, recording.result.duration)))
			trace_files__drop_older(&recording.files);
		trace_files__deinit(&recording.files);
		hook__finish(&recording.hook);
	}
	vec_free(&recording.command_line);
	record_options__deinit(options);
	target_choice__deinit(&recording.choice);
	return status;
}
