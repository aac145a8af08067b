// SPDX-License-Identifier: BSD-3-Clause
/* Command lines, one word a line. They are parsed, and never acted on. */
#include <getopt.h>

#include "cli/reading.h"
#include "cli/record_options.h"
#include "cli/top_options.h"
#include "tests/fuzz/driver.h"
#include "util/units.h"

#define MAX_WORDS 64

static void parse_values(const char *word)
{
	u64 bytes;
	s64 number;

	if (parse_duration(word, &number) && (number < 0 || !*format_duration(number).text))
		abort();
	if (parse_size(word, &bytes) && !*format_size(bytes).text)
		abort();
	if (parse_integer(word, -5, 1000, &number) && (number < -5 || number > 1000))
		abort();
}

static void parse_line(int command, int argc, char **argv)
{
	const struct command_syntax syntax = { .about = "",
					       .options_help = "",
					       .examples = "",
					       .options = (struct command_option[]){ {} } };
	struct record_options record = {};
	struct top_options top = {};
	struct reading reading;

	optind = 0;
	if (command == 0) {
		record_options__parse(&record, argc, argv);
		record_options__deinit(&record);
	} else if (command == 1) {
		top_options__parse(&top, argc, argv);
		top_options__deinit(&top);
	} else {
		reading__parse(&reading, &syntax, argc, argv);
		reading__finish(&reading, 0);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = strndup((const char *)data, size), *rest = text;
	char *argv[MAX_WORDS + 1] = {};
	int argc = 0;

	if (!text)
		abort();
	while (rest && argc < MAX_WORDS) {
		argv[argc] = strsep(&rest, "\n");
		parse_values(argv[argc++]);
	}
	parse_line(!strcmp(argv[0], "record") ? 0 : !strcmp(argv[0], "top") ? 1 : 2, argc, argv);
	free(text);
	return 0;
}
