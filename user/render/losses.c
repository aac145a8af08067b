// SPDX-License-Identifier: BSD-3-Clause
#include "render/losses.h"

#include <sys/stat.h>

#include "util/units.h"

char *describe_losses(const u64 lost[LOSS_KINDS])
{
	static const char *const words[LOSS_KINDS] = {
		[LOSS_ITT] = "ITT",	    [LOSS_SCHED] = "scheduler",
		[LOSS_PROCESS] = "process", [LOSS_UNREAD] = "unread, each of any number",
		[LOSS_STACK] = "stack",	    [LOSS_TRACEPOINT] = "tracepoint",
	};
	char *text = xstrdup("");

	for (int what = 0; what < LOSS_KINDS; what++) {
		char *before = text;

		if (!lost[what])
			continue;
		text = xasprintf("%s%s%s %s", before, *before ? "; " : "",
				 format_count(lost[what]).text, words[what] ?: "other");
		free(before);
	}
	return text;
}

const char *loss_advice(const char *path, const struct trace_summary *summary)
{
	const u64 *lost = summary->lost;
	struct stat status;

	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return "check that the program could write its folder, and that the disk had room";
	if (!host__is_own_recording(&summary->host))
		return "record again, and give the tracer that made it larger buffers or more disk space";
	/* A full ring does not drop these two kinds alone. */
	if (lost_of_any_kind(lost) > lost[LOSS_PROCESS] + lost[LOSS_UNREAD])
		return "record again with a larger --buffer-size";
	if (lost[LOSS_UNREAD])
		return "the recorder could not read a process, and its warnings name the cause where it is known";
	return "the kernel can skip a fork, exec or exit on a crowded CPU, so record again";
}

char *describe_hidden_time(const struct thread_times *times)
{
	const struct trace_summary *summary = timeline__summary(times->timeline);
	const char *cause = "the kernel hid a switch or scheduler events were lost";
	u64 ns = thread_times__hidden_ns(times);

	if (!ns)
		return NULL;
	if (!summary->lost[LOSS_SCHED])
		cause = "the kernel hid a switch";
	else if (!summary->unseen_switches)
		cause = "scheduler events were lost";
	return xasprintf("%s of the threads' time (%s), because %s", format_duration((s64)ns).text,
			 format_share(ns, times->total_ns).text, cause);
}

const struct anomaly_words anomaly_words[ANOMALIES] = {
	[ANOMALY_STRAY_END] = { "stray_end", "ends whose begin is not in the trace" },
	[ANOMALY_TRUNCATED_NAME] = { "truncated_name", "names cut to the length limit" },
	[ANOMALY_TRUNCATED_VALUE] = { "truncated_value", "values cut to the size limit" },
	[ANOMALY_UNNAMED] = { "unnamed", "names that are missing from the trace" },
	[ANOMALY_TOO_DEEP] = { "too_deep", "tasks nested beyond the limit" },
	[ANOMALY_TOO_MANY_OPEN] = { "too_many_open", "spans cut because too many were open" },
	[ANOMALY_TOO_MANY_ARGUMENTS] = { "too_many_arguments", "arguments beyond a span's limit" },
	[ANOMALY_CROSSED] = { "crossed",
			      "ends that cross another task's; use overlapped tasks for those" },
	[ANOMALY_MALFORMED] = { "malformed", "events that could not be decoded" },
	[ANOMALY_OVER_BUDGET] = { "over_budget",
				  "events and blocks of names left out to bound memory" },
	[ANOMALY_TOO_MANY_BARRIERS] = { "too_many_barriers",
					"barriers forgotten to make room for others" },
};
