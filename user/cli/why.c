// SPDX-License-Identifier: BSD-3-Clause
#include "cli/reading.h"
#include "render/findings.h"
#include "util/log.h"
#include "util/units.h"

#define DEFAULT_INSTANCES 5
#define MAX_INSTANCES 1000

static void say_why_empty(const struct reading *reading, const struct why_options *options)
{
	if (options->task)
		log_warning("no task matches '%s'; 'seatrace report' lists the names",
			    options->task);
	else if (reading__is_filtered(reading))
		log_warning("no task matches; widen or drop --from, --to, --pid and --domain");
	else
		log_warning("this trace has no whole task; 'seatrace report' says what it holds");
}

static int explain(struct reading *reading, struct why_options *options, bool as_json)
{
	struct json json = { .out = &reading->out };
	struct why why;
	int err;

	options->filter = reading->filter;
	err = why__run(&why, options, reading->timeline, reading->reader);
	if (!err && !why.listed.count)
		say_why_empty(reading, options);
	if (!err && as_json) {
		json__open(&json, NULL, '{');
		put_findings(&json, &why, false);
		json__end_line(&json);
	} else if (!err) {
		print_findings(&reading->out, &why);
	}
	why__free(&why);
	return err;
}

int why_main(int argc, char **argv)
{
	struct why_options options = {};
	s64 count = DEFAULT_INSTANCES;
	const char *count_text = NULL;
	bool as_json = false;
	const struct command_syntax syntax = {
		.about =
			"Usage: seatrace why [FILE] [OPTION...]\n"
			"\n"
			"Takes the slowest instances of the tasks with the worst tails, compares each\n"
			"with the typical one, and says where the extra time went (+) and who caused it.\n"
			"An instance that is no slower than usual has all of its time explained.",
		.options_help =
			"      --task GLOB      The slowest of these tasks instead: NAME or DOMAIN:NAME\n"
			"  -n, --count N        How many instances to explain; the default is 5\n"
			"      --json           Print JSON, with times in nanoseconds\n",
		.examples = "  seatrace why\n"
			    "  seatrace why server.data --task 'request*' -n 1\n",
		.operand_advice = "a task's name goes after --task",
		.options = (struct command_option[]){ { "task", .value = &options.task,
							.is_single = true },
						      { "count", 'n', .value = &count_text },
						      { "json", .flag = &as_json },
						      {} },
	};
	struct reading reading;
	int err;

	if (!reading__parse(&reading, &syntax, argc, argv))
		return reading__finish(&reading, 0);
	if (count_text && !parse_integer(count_text, 1, MAX_INSTANCES, &count)) {
		reading.status = usage_error(argv[0], "-n takes a number from 1 to %d, not '%s'",
					     MAX_INSTANCES, count_text);
		return reading__finish(&reading, 0);
	}
	options.count = count;
	options.fills_count = count_text;
	err = reading__open(&reading, "-");
	if (err == -ENOENT && !options.task && !strpbrk(reading.path, "./"))
		log_note("if '%s' is a task, put --task before it", reading.path);
	return reading__finish(&reading, err ?: explain(&reading, &options, as_json));
}
