/* SPDX-License-Identifier: BSD-3-Clause */
/* The list of groups in the environment, which both the loader and the collector read. */
#pragma once

#include <string.h>

#include "wire/itt.h"

#define ITT_GROUPS_VARIABLE "INTEL_ITTNOTIFY_GROUPS"

static inline int itt_group_named(const char *word, size_t length)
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

/* Unknown names are passed over. ITT adds four groups to every list, even an empty one. */
static inline int itt_groups_parse(const char *list)
{
	static const char separators[] = ",; ";
	int groups =
		__itt_group_counter | __itt_group_frame | __itt_group_stitch | __itt_group_heap;

	while (*list) {
		size_t length = strcspn(list, separators);

		groups |= itt_group_named(list, length);
		list += length + strspn(list + length, separators);
	}
	return groups;
}
