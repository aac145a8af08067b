// SPDX-License-Identifier: BSD-3-Clause
#include "cli/diff_output.h"
#include "cli/reading.h"
#include "util/log.h"
#include "util/units.h"

#define DEFAULT_PERCENT 5
#define MAX_PERCENT 1e9
#define DEFAULT_MIN_CHANGE NS_PER_US
#define NOTABLE_LOAD 0.25 /* CPUs */

struct diff_options {
	bool as_json;
	bool ignores_runnable;
	const char *task;
	const char *fail_above, *min_change; /* as typed */
	struct margin margin;
};

static int read_profile(struct reading *reading, struct profile *profile)
{
	const struct observer observer = profile__observer(profile);

	return timeline__play(reading->timeline, reading->reader, &observer);
}

/* A gate that passed an empty trace would hide a recording that has stopped working. */
static int require_tasks(const struct reading *reading, const struct profile *profile,
			 const struct diff_options *options)
{
	const char *advice = "check the filters, and what 'seatrace report' shows of it";

	if (profile->tasks.count)
		return 0;
	if (options->fail_above)
		return fail(ENODATA, "%s has no task to compare; %s", reading->path, advice);
	log_warning("%s has no task to compare; %s", reading->path, advice);
	return 0;
}

/* Neighbours share cores, caches and memory, so they lengthen even a task's running time. */
static void warn_if_busier(const struct profile *before, const struct profile *after)
{
	double old = profile__other_load(before), new = profile__other_load(after);

	if (new - old >= NOTABLE_LOAD)
		log_warning(
			"other processes kept %.1f CPUs busy in NEW and %.1f in OLD, which may be what slowed the tasks; record both on a quiet machine",
			new, old);
}

/* Returns an exit status. */
static int gate(const struct comparison *comparison)
{
	const size_t *counts = comparison->counts;

	if (!counts[VERDICT_SLOWER] && !counts[VERDICT_FASTER] && !counts[VERDICT_SAME])
		log_warning(
			"--fail-above judged nothing: no task has enough instances in both traces");
	return counts[VERDICT_SLOWER] ? STATUS_REGRESSION : STATUS_OK;
}

static int diff(struct reading *old, struct reading *new, const struct diff_options *options)
{
	struct profile before = { .task = options->task,
				  .ignores_runnable = options->ignores_runnable };
	struct profile after = before;
	struct comparison comparison;
	int err = read_profile(old, &before) ?: read_profile(new, &after);

	if (!err)
		err = require_tasks(old, &before, options) ?: require_tasks(new, &after, options);
	if (!err) {
		comparison__make(&comparison, &before, &after, options->margin);
		if (options->as_json)
			print_comparison_json(&old->out, &comparison);
		else
			print_comparison(&old->out, &comparison);
		if (comparison.counts[VERDICT_SLOWER])
			warn_if_busier(&before, &after);
		if (options->fail_above)
			old->status = gate(&comparison);
		comparison__free(&comparison);
	}
	profile__free(&before);
	profile__free(&after);
	return err;
}

static bool parse_percent(const char *text, double *percent)
{
	char *end;

	*percent = strtod(text, &end);
	return end != text && (!*end || strcmp(end, "%") == 0) && *percent >= 0 &&
	       *percent <= MAX_PERCENT;
}

/* Returns an exit status. */
static int check_options(struct diff_options *options, const char *command)
{
	s64 min_change = DEFAULT_MIN_CHANGE;
	double percent = DEFAULT_PERCENT;

	if (options->fail_above && !parse_percent(options->fail_above, &percent))
		return usage_error(command, "--fail-above takes a percentage such as 10, not '%s'",
				   options->fail_above);
	if (options->min_change && !parse_duration(options->min_change, &min_change))
		return usage_error(command, "--min-change takes a time such as 50us, not '%s'",
				   options->min_change);
	options->margin = (struct margin){ .share = percent / 100, .ns = (double)min_change };
	return STATUS_OK;
}

int diff_main(int argc, char **argv)
{
	struct diff_options options = {};
	const struct command_option own_options[] = {
		{ "fail-above", .value = &options.fail_above },
		{ "min-change", .value = &options.min_change },
		{ "ignore-runnable", .flag = &options.ignores_runnable },
		{ "task", .value = &options.task, .is_single = true },
		{ "json", .flag = &options.as_json },
		{},
	};
	const struct command_syntax syntax = {
		.about =
			"Usage: seatrace diff OLD NEW [OPTION...]\n"
			"\n"
			"Shows how each task's mean time changed, and how much of that was running,\n"
			"runnable (waiting for a CPU) and blocked. A task is slower or faster only if a\n"
			"statistical test shows a change of more than 5%, or than --fail-above gives.",
		.options_help =
			"      --fail-above PCT Exit with status 3 if a task is slower by more than this\n"
			"      --min-change TIME\n"
			"                       Ignore smaller changes to an instance; the default is 1us\n"
			"      --ignore-runnable\n"
			"                       Leave out waits for a CPU, as on a shared machine\n"
			"      --task GLOB      Only these tasks: NAME or DOMAIN:NAME\n"
			"      --json           Print JSON, with times in nanoseconds\n",
		.examples = "  seatrace diff seatrace.data.old seatrace.data\n"
			    "  seatrace diff main.data branch.data --from 2s --fail-above 10\n",
		.options = own_options,
		.reads_two = true,
	};
	struct reading old, new = {};
	int err;

	if (!reading__parse(&old, &syntax, argc, argv))
		return reading__finish(&old, 0);
	old.status = check_options(&options, argv[0]);
	if (old.status != STATUS_OK)
		return reading__finish(&old, 0);
	err = reading__open(&old, "-") ?: reading__open_second(&new, &old);
	if (!err)
		err = diff(&old, &new, &options);
	reading__finish(&new, err);
	return reading__finish(&old, err);
}
