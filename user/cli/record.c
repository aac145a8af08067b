// SPDX-License-Identifier: BSD-3-Clause
/* `record`: wires the targets, the session and the file together. */
#include "cli/command.h"
#include "cli/record_summary.h"
#include "util/log.h"

struct recording {
	struct record_options options;
	struct target_choice choice;
	struct trace_files files;
	struct destination *destination;
	struct session_result result;
	byte_vec command_line;
};

static void on_progress(void *context, const struct tally *tally, s64 elapsed)
{
	const struct recording *recording = context;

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

static int check_privileges(const struct record_options *options)
{
	if (!options->session.folder ||
	    !(wants_flight(&options->destination) || options->destination.rotate_bytes))
		return 0;
	return fail(
		EPERM,
		"--flight and --rotate need root, or CAP_BPF and CAP_PERFMON, since without those the events are read only at the end; run it with sudo, or leave them out");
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
			"--trigger, --rotate and --keep need numbered files, and %s is no regular file; name one with -o",
			files->name);
	files->keep = options->keep;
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
	u64 size = 0;
	struct session *session = NULL;
	int err = target_choice__init(&recording->choice, &options->targets, &options->session);

	err = err ?: check_privileges(options);
	/* The file comes last, so that a failure leaves the previous trace where it is. */
	err = err ?: session__new(&options->session, &recording->choice.targets, &session);
	err = err ?: open_destination(recording);
	destination = recording->destination;
	err = err
		      ?: session__run(session,
				      (struct chunk_sink){ destination->write, destination },
				      &recording->result);
	if (destination) {
		int close_err = destination->close(destination, &size);

		err = err ?: close_err;
	}
	trace_files__deinit(&recording->files);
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
		options->session.on_progress = on_progress;
		options->session.on_request = on_request;
		options->session.context = &recording;
		err = record(&recording);
		status = target_choice__end(&recording.choice, &options->targets, &recording.result,
					    err);
	}
	vec_free(&recording.command_line);
	record_options__deinit(options);
	target_choice__deinit(&recording.choice);
	return status;
}
