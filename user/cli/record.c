// SPDX-License-Identifier: BSD-3-Clause
/* `record`: wires the targets, the session and the file together. */
#include "cli/command.h"
#include "cli/record_summary.h"
#include "record/trace_file.h"
#include "store/writer.h"
#include "util/log.h"

struct recording {
	struct record_options options;
	struct target_choice choice;
	struct trace_writer writer;
	struct session_result result;
	byte_vec command_line;
};

static void on_progress(void *context, const struct tally *tally, s64 elapsed)
{
	const struct recording *recording = context;

	show_record_progress(&recording->options, tally, elapsed, recording->writer.size);
}

static int record(struct recording *recording)
{
	struct record_options *options = &recording->options;
	struct trace_writer *writer = &recording->writer;
	struct session *session = NULL;
	int err = target_choice__init(&recording->choice, &options->targets, &options->session);

	/* The file comes last, so that a failure leaves the previous trace where it is. */
	err = err ?: session__new(&options->session, &recording->choice.targets, &session);
	if (!err) {
		writer->name = strcmp(options->output, "-") ? options->output : "standard output";
		writer->fd = create_trace_file(options->output, &recording->choice.caller);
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
	struct recording recording = { .writer.fd = -1 };
	struct record_options *options = &recording.options;
	int status = record_options__parse(options, argc, argv), err;

	if (!status && !options->showed_help) {
		options->session.command_line = join_arguments(&recording.command_line, argc, argv);
		options->session.on_progress = on_progress;
		options->session.context = &recording;
		err = record(&recording);
		status = target_choice__end(&recording.choice, &options->targets, &recording.result,
					    err);
	}
	vec_free(&recording.command_line);
	vec_free(&options->targets.pids);
	vec_free(&options->session.tracepoints);
	vec_free(&options->session.functions);
	target_choice__deinit(&recording.choice);
	return status;
}
