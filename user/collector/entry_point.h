/* SPDX-License-Identifier: BSD-3-Clause */
/* The ITT calls that the collector implements. Each file lists its own; a NULL name ends a list. */
#pragma once

#include "collector/gate.h"
#include "wire/itt.h"

struct entry_point {
	const char *name; /* without "__itt_" */
	void *function;
};

// clang-format off
#define ENTRY_POINT(function) { #function, (void *)(function) }
#define ENTRY_POINT_AS(name, function) { name, (void *)(function) }
// clang-format on

extern internal const struct entry_point control_entry_points[];
extern internal const struct entry_point counter_entry_points[];
extern internal const struct entry_point formatted_entry_points[];
extern internal const struct entry_point handle_entry_points[];
extern internal const struct entry_point heap_entry_points[];
extern internal const struct entry_point histogram_entry_points[];
extern internal const struct entry_point mark_entry_points[];
extern internal const struct entry_point metadata_entry_points[];
extern internal const struct entry_point module_entry_points[];
extern internal const struct entry_point relation_entry_points[];
extern internal const struct entry_point span_entry_points[];
extern internal const struct entry_point sync_entry_points[];
extern internal const struct entry_point task_entry_points[];
extern internal const struct entry_point time_entry_points[];
extern internal const struct entry_point track_entry_points[];

/* The function behind a call, given its name with "__itt_"; NULL if it is not implemented. */
void *find_entry_point(const char *name);

/* What a client's static part looks up in the library. */
exported void __itt_api_init(__itt_global *global, int groups);
exported const char *__itt_api_version(void);
