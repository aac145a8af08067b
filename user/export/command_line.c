// SPDX-License-Identifier: BSD-3-Clause
#include "export/command_line.h"

#define MAX_PROGRAMS 3

static bool is_among(const char *name, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

/* The processes tell the names. No word of `env KEY=SECRET app` could be trusted to be one. */
char *describe_command(const struct timeline *timeline, bool wants_arguments)
{
	const char *names[MAX_PROGRAMS];
	size_t count = 0;
	char *text;

	if (wants_arguments)
		return xstrdup(timeline__summary(timeline)->host.command);
	text = xstrdup("");
	for (size_t i = 0; i < timeline__process_count(timeline); i++) {
		const struct process *process = timeline__process(timeline, i);
		char *shorter = text;

		if (!(process->is_target || process->itt_events) || !*process->name ||
		    is_among(process->name, names, count))
			continue;
		text = xasprintf("%s%s%s", shorter, count ? ", " : "",
				 count < MAX_PROGRAMS ? process->name : "...");
		free(shorter);
		if (count == MAX_PROGRAMS)
			break;
		names[count++] = process->name;
	}
	return text;
}
