// SPDX-License-Identifier: BSD-3-Clause
#include "import/skipped_lines.h"

#include "util/log.h"
#include "util/units.h"

void skipped_lines__add(struct skipped_lines *skipped, u64 number, const char *why)
{
	u64 index = skipped->count++;

	if (index >= SKIPPED_LINES_NAMED)
		return;
	skipped->first[index].number = number;
	snprintf(skipped->first[index].why, sizeof(skipped->first[index].why), "%s", why);
}

void skipped_lines__warn(const struct skipped_lines *skipped, const char *name)
{
	for (u64 i = 0; i < MIN(skipped->count, SKIPPED_LINES_NAMED); i++)
		log_warning("%s: line %" PRIu64 " is left out: %s", name, skipped->first[i].number,
			    skipped->first[i].why);
	if (skipped->count > SKIPPED_LINES_NAMED)
		log_warning("%s: %s lines are left out in all", name,
			    format_count(skipped->count).text);
}
