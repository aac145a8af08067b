// SPDX-License-Identifier: BSD-3-Clause
/* The groups of calls that the environment selects, for collectors of version 1. */
#include <stdlib.h>
#include <string.h>

#include "loader/loader.h"

#define SEPARATORS ",; "
#define ALWAYS_ADDED \
	(__itt_group_counter | __itt_group_frame | __itt_group_stitch | __itt_group_heap)
#define FOR_TPROFILE \
	(__itt_group_control | __itt_group_thread | __itt_group_sync | __itt_group_mark)
#define FOR_TCHECK (FOR_TPROFILE | __itt_group_fsync | __itt_group_suppress)

static int group_named(const char *word, size_t length)
{
	static const struct {
		const char *name;
		int group;
	} groups[] = {
		{ "all", __itt_group_all },
		{ "control", __itt_group_control },
		{ "thread", __itt_group_thread },
		{ "mark", __itt_group_mark },
		{ "sync", __itt_group_sync },
		{ "fsync", __itt_group_fsync },
		{ "jit", __itt_group_jit },
		{ "model", __itt_group_model },
		{ "counter", __itt_group_counter },
		{ "frame", __itt_group_frame },
		{ "stitch", __itt_group_stitch },
		{ "heap", __itt_group_heap },
		{ "structure", __itt_group_structure },
		{ "suppress", __itt_group_suppress },
		{ "arrays", __itt_group_arrays },
		{ "module", __itt_group_module },
	};

	for (size_t i = 0; i < sizeof(groups) / sizeof(groups[0]); i++)
		if (strlen(groups[i].name) == length && !memcmp(groups[i].name, word, length))
			return groups[i].group;
	return __itt_group_none;
}

int __itt_loader_groups(void)
{
	const char *list = secure_getenv("INTEL_ITTNOTIFY_GROUPS");
	int groups = ALWAYS_ADDED;

	if (!list) {
		if (secure_getenv("KMP_FOR_TPROFILE"))
			return FOR_TPROFILE;
		return secure_getenv("KMP_FOR_TCHECK") ? FOR_TCHECK : __itt_group_none;
	}
	while (*list) {
		size_t length = strcspn(list, SEPARATORS);

		groups |= group_named(list, length);
		list += length + strspn(list + length, SEPARATORS);
	}
	return groups;
}
