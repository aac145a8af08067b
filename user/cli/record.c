// SPDX-License-Identifier: BSD-3-Clause
/* `record`: wires the targets, the session and the file together. */
#include <signal.h>

#include "cli/command.h"
#include "cli/record_summary.h"
#include "record/collector_file.h"
#include "record/trace_file.h"
#include "store/writer.h"
#include "util/log.h"

/* How long a command gets to end after the recording has. */
#define COMMAND_GRACE_MS 3000

struct recording {
	struct record_options options;
	struct user caller;
	struct user command_user;
	struct targets targets;
	struct launch launch;
	struct save_folder folder;
	struct trace_writer writer;
	struct session_result result;
	char *collector;
	byte_vec command_line;
};

static void on_progress(void *context, const struct tally *tally, s64 elapsed)
{
	const struct recording *recording = context;

	show_record_progress(&recording->options, tally, elapsed, recording->writer.size);
}

static int prepare_command(struct recording *recording)
{
	struct record_options *options = &recording->options;
	struct launch_options launch = {
		.argv = options->command,
		.user = options->user ? &recording->command_user : &recording->caller,
		.keep_off_stdout = !strcmp(options->output, "-"),
		.private_fd = options->session.ready_fd,
	};
	int err = options->user ? user__find(options->user, &recording->command_user) : 0;

	err = err ?: choose_collector(&recording->collector);
	launch.collector = options->session.collector = recording->collector;
	options->session.launch = &recording->launch;
	if (!err && !tracer__is_permitted()) {
		options->session.folder = &recording->folder;
		err = save_folder__make(&recording->folder, &options->session, launch.user);
	}
	err = err ?: launch__prepare(&recording->launch, &launch);
	return err ?: targets__add(&recording->targets, recording->launch.pid);
}

static int find_targets(struct recording *recording)
{
	int err = 0;

	vec_for_each(pid, &recording->options.pids)
		err = err ?: targets__add(&recording->targets, *pid);
	if (!err && recording->options.pids.count && !tracer__is_permitted())
		err = fail(
			EPERM,
			"recording a running process needs root, or CAP_BPF and CAP_PERFMON; run it with sudo, or start the program with 'seatrace record -- COMMAND'");
	return err ?: recording->options.command ? prepare_command(recording) : 0;
}

static int record(struct recording *recording)
{
	struct record_options *options = &recording->options;
	struct trace_writer *writer = &recording->writer;
	struct session *session = NULL;
	int err = find_targets(recording);

	/* The file comes last, so that a failure leaves the previous trace where it is. */
	err = err ?: session__new(&options->session, &recording->targets, &session);
	if (!err) {
		writer->name = strcmp(options->output, "-") ? options->output : "standard output";
		writer->fd = create_trace_file(options->output, &recording->caller);
		err = MIN(writer->fd, 0);
	}
	err = err ?: session__run(session, trace_writer__sink(writer), &recording->result);
	if (writer->fd >= 0 && close(writer->fd) && !err)
		err = fail(errno, "cannot write to %s: %s", writer->name, strerror(errno));
	log_clear_status();
	if (!err)
		show_record_summary(options, &recording->result, writer->size);
	session__free(session);
	return err;
}

/* Ends the command if the recording ended first, and returns the status to pass on. */
static int end_command(struct recording *recording, int err)
{
	const struct session_result *result = &recording->result;
	struct launch *launch = &recording->launch;
	int signal = result->signal ?: SIGTERM;

	if (err == -ENOEXEC)
		return launch__end(launch, 0, COMMAND_GRACE_MS) ? launch->status : LAUNCH_FAILED;
	if (err) {
		/* Our own trouble must not harm a command that is under way. */
		if (!launch__end(launch, 0, launch->channel >= 0 ? COMMAND_GRACE_MS : 0))
			log_note("the command goes on unrecorded, as process %d", launch->pid);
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
	struct recording recording = { .writer.fd = -1, .launch.channel = -1 };
	struct record_options *options = &recording.options;
	int status = record_options__parse(options, argc, argv), err;

	if (!status && !options->showed_help) {
		options->session.command_line = join_arguments(&recording.command_line, argc, argv);
		options->session.on_progress = on_progress;
		options->session.context = &recording;
		recording.caller = user__caller();
		err = record(&recording);
		status = options->command ? end_command(&recording, err)
			 : err		  ? STATUS_FAILED
					  : STATUS_OK;
	}
	save_folder__deinit(&recording.folder);
	targets__deinit(&recording.targets);
	user__deinit(&recording.caller);
	user__deinit(&recording.command_user);
	vec_free(&recording.command_line);
	vec_free(&options->pids);
	free(recording.collector);
	return status;
}
