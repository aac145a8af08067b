// SPDX-License-Identifier: BSD-3-Clause
#include "cli/record_summary.h"

#include <ctype.h>
#include <sys/wait.h>

#include "cli/command.h"
#include "record/probes/collector_file.h"
#include "render/losses.h"
#include "util/log.h"
#include "util/output.h"
#include "util/units.h"

void show_record_progress(const struct record_options *options, const struct tally *tally,
			  s64 elapsed, u64 file_size)
{
	/* A folder's events are counted only when it is read. */
	if (options->session.folder) {
		log_status("recording for %" PRId64
			   " s without BPF: %s scheduler events (Ctrl-C stops)",
			   elapsed / NS_PER_S, format_count(tally->sched_events).text);
		return;
	}
	log_status("recording for %" PRId64
		   " s: %s ITT events, %s scheduler events, %s lost, %s (Ctrl-C stops)",
		   elapsed / NS_PER_S, format_count(tally->itt_events).text,
		   format_count(tally->sched_events).text,
		   format_count(lost_of_any_kind(tally->lost)).text, format_size(file_size).text);
}

static void explain_loss(const struct session_result *result)
{
	const u64 *lost = result->tally.lost;

	/* A full ring would have cost other events too. */
	if (lost[LOSS_PROCESS] && !lost[LOSS_ITT] && !lost[LOSS_SCHED])
		log_warning(
			"lost %s forks, execs, renames or exits, so a child process may be missing; the kernel can skip them on a crowded CPU, so record again",
			format_count(lost[LOSS_PROCESS]).text);
	else if (lost[LOSS_ITT] || lost[LOSS_SCHED])
		log_warning(
			"lost %s ITT events, %s scheduler events and %s process events; if the recorder fell behind, give it more than the present %s with --buffer-size",
			format_count(lost[LOSS_ITT]).text, format_count(lost[LOSS_SCHED]).text,
			format_count(lost[LOSS_PROCESS]).text,
			format_size(result->ring_bytes).text);
	if (lost[LOSS_STACK])
		log_warning(
			"lost %s stacks; sample less often, or give the recorder more than the present %s with --buffer-size",
			format_count(lost[LOSS_STACK]).text, format_size(result->ring_bytes).text);
	if (lost[LOSS_TRACEPOINT])
		log_warning("lost %s tracepoint events; name fewer with -e, or raise --buffer-size",
			    format_count(lost[LOSS_TRACEPOINT]).text);
	if (lost[LOSS_UNREAD])
		log_warning(
			"%s %s a thread's events could not be read, so more may be lost than is counted",
			format_count(lost[LOSS_UNREAD]).text,
			lost[LOSS_UNREAD] == 1 ? "time" : "times");
}

static void explain_folder_loss(const struct session_result *result)
{
	const u64 *lost = result->tally.lost;

	if (lost[LOSS_ITT] || lost[LOSS_UNREAD])
		log_warning("lost at least %s ITT events; check that TMPDIR has enough free space",
			    format_count(lost[LOSS_ITT] + lost[LOSS_UNREAD]).text);
	if (lost[LOSS_SCHED])
		log_warning(
			"lost %s scheduler events; give the recorder more than the present %s with --buffer-size, within the limit on locked memory (ulimit -l)",
			format_count(lost[LOSS_SCHED]).text, format_size(result->ring_bytes).text);
}

/* Most programs have no markup, and are recorded well without. */
#define NO_ITT "no ITT events, which are optional. If you expected some: "

static void explain_silence(const struct record_options *options,
			    const struct session_result *result)
{
	char *collector = own_collector_path();

	if (options->session.probes.count || options->session.presets.count)
		log_warning(
			"no target reached a probe; it may have had no cause to, or may run another file than the one probed");
	else if (options->session.functions.count)
		log_warning(
			"no target called a function of -u; check that it runs that very file, and that the calls are not inlined");
	else if (result->saw_collector)
		log_note(
			NO_ITT
			"the collector was loaded, but the program emitted nothing while it was recorded; check that it runs marked-up code%s",
			options->session.start_paused ? " and calls __itt_resume"
						      : ", and that it has not called __itt_pause");
	else if (options->targets.command && command_lacks_collector32(options->targets.command[0]))
		log_note(NO_ITT "the program is a 32-bit one, and " NO_COLLECTOR_32);
	else if (result->saw_libgomp ||
		 (options->targets.command &&
		  command_needs_library(options->targets.command[0], "libgomp")))
		log_note(
			NO_ITT
			"the program uses GCC's libgomp, which has no ITT calls; run it on LLVM's OpenMP, with LD_PRELOAD=libomp.so.5");
	else if (options->session.scope != TARGET_SCOPE_CHOSEN)
		log_note(NO_ITT "start the programs with " COLLECTOR_VARIABLE "=%s",
			 collector ?: "/path/to/libseatrace.so");
	else if (options->targets.command)
		log_note(
			NO_ITT
			"the program did not load the collector; check that its environment keeps " COLLECTOR_VARIABLE);
	else
		log_note(
			NO_ITT
			"the process did not load the collector; it has yet to make an ITT call, or must be started with " COLLECTOR_VARIABLE
			"=%s",
			collector ?: "/path/to/libseatrace.so");
	free(collector);
}

/* target_choice__end() sends the signal. */
static void explain_end(const struct session_options *options, const struct session_result *result)
{
	siginfo_t ended = {};

	if (!options->launch || !options->duration || result->signal ||
	    result->duration < options->duration)
		return;
	if (!waitid(P_PID, options->launch->pid, &ended, WEXITED | WNOHANG | WNOWAIT) &&
	    !ended.si_pid)
		log_note("the %s of -d are up, so the command is ended with SIGTERM",
			 format_duration(options->duration).text);
}

static bool is_plain_word(const char *text)
{
	while (isalnum((u8)*text) || (*text && strchr("%+,-./:=@_", *text)))
		text++;
	return !*text;
}

/* A command that can be pasted into a shell. */
static void suggest(const char *path)
{
	const char *quote = is_plain_word(path) ? "" : "'";
	struct output word;

	if (!strcmp(path, DEFAULT_TRACE_PATH)) {
		log_note("next: seatrace why");
		return;
	}
	output__open_memory(&word);
	output__text(&word, *path == '-' ? "./" : "");
	for (; *path; path++)
		if (*path == '\'')
			output__text(&word, "'\\''");
		else
			output__char(&word, *path);
	output__char(&word, '\0');
	log_note("next: seatrace why %s%s%s", quote, word.buffer, quote);
	output__discard(&word);
}

void show_record_summary(const struct record_options *options, const struct session_result *result,
			 u64 file_size)
{
	bool is_piped = !strcmp(options->output, "-");
	const struct tally *tally = &result->tally;

	log_note("recorded %s ITT events and %s scheduler events in %s, %s lost; wrote %s to %s",
		 format_count(tally->itt_events).text, format_count(tally->sched_events).text,
		 format_duration(result->duration).text,
		 format_count(lost_of_any_kind(tally->lost)).text, format_size(file_size).text,
		 is_piped ? "standard output" : options->output);
	if (options->session.blocking_stacks || options->session.sample_hz)
		log_note("with %s stacks of blocked threads and %s samples",
			 format_count(tally->blocking_stacks).text,
			 format_count(tally->samples).text);
	if (options->session.tracepoints.count)
		log_note("with %s tracepoint events", format_count(tally->tracepoints).text);
	if (options->session.folder)
		explain_folder_loss(result);
	else
		explain_loss(result);
	if (!tally->itt_events && !tally->lost[LOSS_ITT] && !tally->lost[LOSS_UNREAD])
		explain_silence(options, result);
	explain_end(&options->session, result);
	if (!is_piped)
		suggest(options->output);
}
