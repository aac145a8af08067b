// SPDX-License-Identifier: BSD-3-Clause
#include "cli/reading.h"
#include "export/export.h"

int dump_main(int argc, char **argv)
{
	bool as_json = false;
	const struct command_syntax syntax = {
		.about =
			"Usage: seatrace dump [FILE] [OPTION...]\n"
			"\n"
			"Prints one event a line, in time order: seconds since the start, process id,\n"
			"thread id, thread name, type, and the event's own fields.",
		.options_help = "      --json           Print a JSON object a line\n",
		.examples = "  seatrace dump --from 1.2s --to 1.25s | less\n"
			    "  seatrace dump --json | jq 'select(.duration_ns > 1e6)'\n",
		.options = (struct command_option[]){ { "json", .flag = &as_json }, {} },
	};
	struct reading reading;
	export_fn *dump;
	int err;

	if (!reading__parse(&reading, &syntax, argc, argv))
		return reading__finish(&reading, 0);
	dump = as_json ? export_dump_json : export_dump_text;
	err = reading__open(&reading, "-") ?: dump(reading.timeline, reading.reader, &reading.out);
	return reading__finish(&reading, err);
}
