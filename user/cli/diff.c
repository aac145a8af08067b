// SPDX-License-Identifier: BSD-3-Clause
#include "cli/reading.h"
#include "render/diff_output.h"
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
	const char *fail_above, *min_change, *fail_slower_than; /* as typed */
	s64 limit;
	struct margin margin;
};

/* A gate that passed an empty trace would hide a recording that has stopped working. */
static int lack_tasks(const char *path, const struct diff_options *options)
{
	const char *advice = "check the filters, and what 'seatrace report' shows of it";

	if (options->fail_above || options->limit)
		return fail(ENODATA, "%s has no task to compare; %s", path, advice);
	log_warning("%s has no task to compare; %s", path, advice);
	return 0;
}

/* A run whose markup is missing still has the tasks that seatrace infers. */
struct markup_check {
	bool has_some;
	const char *run_without;
};

static int read_run(const struct reading *all, const char *path, struct profile *profile,
		    const struct diff_options *options, struct markup_check *markup)
{
	const struct observer observer = profile__observer(profile);
	struct reading run;
	int err = reading__open_one(&run, all, path);

	if (!err)
		err = timeline__play(run.timeline, run.reader, &observer);
	if (!err && !profile->tasks_in_run)
		err = lack_tasks(run.path, options);
	markup->has_some |= profile->run_has_markup;
	if (profile->tasks_in_run && !profile->run_has_markup)
		markup->run_without = path;
	profile__end_run(profile);
	reading__finish(&run, err);
	return err;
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
static int gate(const struct comparison *comparison, const struct diff_options *options)
{
	const size_t *counts = comparison->counts;

	if (options->fail_above && !counts[VERDICT_SLOWER] && !counts[VERDICT_FASTER] &&
	    !counts[VERDICT_SAME] && !counts[VERDICT_INCONCLUSIVE])
		log_warning(
			"--fail-above judged nothing: no task has enough instances in both traces");
	if (comparison->over_limit || (options->fail_above && counts[VERDICT_SLOWER]))
		return STATUS_REGRESSION;
	return STATUS_OK;
}

static int compare(struct reading *all, struct profile *before, struct profile *after,
		   const struct diff_options *options)
{
	struct comparison comparison;
	int err = output__open(&all->out, "-");

	if (err)
		return err;
	comparison__make(&comparison, before, after, options->margin);
	if (options->as_json)
		print_comparison_json(&all->out, &comparison);
	else
		print_comparison(&all->out, &comparison);
	err = output__close(&all->out);
	if (comparison.counts[VERDICT_SLOWER])
		warn_if_busier(before, after);
	all->status = gate(&comparison, options);
	comparison__free(&comparison);
	return err;
}

static int diff(struct reading *all, const struct diff_options *options)
{
	struct profile before = { .task = options->task,
				  .ignores_runnable = options->ignores_runnable,
				  .limit = options->limit };
	struct profile after = before;
	struct markup_check markup = {};
	int err = 0;

	for (size_t i = 0; !err && i < all->paths.count; i++)
		err = read_run(all, all->paths.items[i], i < all->old_count ? &before : &after,
			       options, &markup);
	if (!err && markup.has_some && markup.run_without)
		err = lack_tasks(markup.run_without, options);
	if (!err)
		err = compare(all, &before, &after, options);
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
	if (options->fail_slower_than &&
	    (!parse_duration(options->fail_slower_than, &options->limit) || options->limit <= 0))
		return usage_error(command,
				   "--fail-slower-than takes a time such as 33ms, not '%s'",
				   options->fail_slower_than);
	options->margin = (struct margin){ .share = percent / 100, .ns = (double)min_change };
	return STATUS_OK;
}

int diff_main(int argc, char **argv)
{
	struct diff_options options = {};
	const struct command_option own_options[] = {
		{ "fail-above", .value = &options.fail_above },
		{ "fail-slower-than", .value = &options.fail_slower_than },
		{ "min-change", .value = &options.min_change },
		{ "ignore-runnable", .flag = &options.ignores_runnable },
		{ "task", .value = &options.task, .is_single = true },
		{ "json", .flag = &options.as_json },
		{},
	};
	const struct command_syntax syntax = {
		.about =
			"Usage: seatrace diff OLD NEW [OPTION...]\n"
			"       seatrace diff OLD... --vs NEW... [OPTION...]\n"
			"\n"
			"Shows how each task's mean time changed, and how much of that was running,\n"
			"runnable (waiting for a CPU) and blocked. A task is slower or faster only if a\n"
			"statistical test shows a change of more than 5%, or than --fail-above gives.",
		.options_help =
			"      --vs             Stands between several runs of each side\n"
			"      --fail-above PCT Exit with status 3 if a task is slower by more than this\n"
			"      --fail-slower-than TIME\n"
			"                       Exit with status 3 if any instance in NEW took longer\n"
			"      --min-change TIME\n"
			"                       Ignore smaller changes to an instance; the default is 1us\n"
			"      --ignore-runnable\n"
			"                       Leave out waits for a CPU, as on a shared machine\n"
			"      --task GLOB      Only these tasks: NAME or DOMAIN:NAME\n"
			"      --json           Print JSON, with times in nanoseconds\n",
		.examples = "  seatrace diff seatrace.data.old seatrace.data\n"
			    "  seatrace diff main.data branch.data --from 2s --fail-above 10\n"
			    "  seatrace diff main-*.data --vs branch-*.data --fail-above 5\n",
		.options = own_options,
		.reads_two = true,
	};
	struct reading all;

	if (!reading__parse(&all, &syntax, argc, argv))
		return reading__finish(&all, 0);
	all.status = check_options(&options, argv[0]);
	if (all.status != STATUS_OK)
		return reading__finish(&all, 0);
	return reading__finish(&all, diff(&all, &options));
}
