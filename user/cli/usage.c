// SPDX-License-Identifier: BSD-3-Clause
/* What all commands say of wrong usage. */
#include <getopt.h>
#include <stdarg.h>

#include "cli/command.h"
#include "util/log.h"

int usage_error(const char *command, const char *format, ...)
{
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	log_error("%s\nTry 'seatrace %s%s--help'.", message, command ?: "", command ? " " : "");
	return STATUS_USAGE;
}

int option_error(const char *command, int result, char **argv)
{
	const char *word = argv[optind - 1];
	const char letter[] = { '-', (char)optopt, '\0' };
	bool is_long = strncmp(word, "--", 2) == 0;

	if (result == ':')
		return usage_error(command, "%s needs a value", is_long ? word : letter);
	if (!optopt)
		return usage_error(command, "unknown or ambiguous option '%s'", word);
	/* Inside a group such as -xy, `word` is still the argument before the group. */
	if (is_long && strchr(word, '=') && (optopt > '~' || optopt < ' ' || optopt == word[2]))
		return usage_error(command, "%.*s takes no value", (int)strcspn(word, "="), word);
	return usage_error(command, "unknown option '%s'", letter);
}

int take_once(const char *command, const char *name, const char **value)
{
	if (*value)
		return usage_error(command, "--%s can be given only once", name);
	*value = optarg;
	return STATUS_OK;
}
