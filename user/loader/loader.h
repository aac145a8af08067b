/* SPDX-License-Identifier: BSD-3-Clause */
/* What the loader's files share. It is linked into other people's programs, hence the prefixes. */
#pragma once

#define INTEL_ITTNOTIFY_API_PRIVATE
#define INTEL_ITTNOTIFY_ENABLE_LEGACY
#include <ittnotify.h>
#include <stdbool.h>

#include "wire/itt.h"

#define COLLECTOR_VARIABLE "INTEL_LIBITTNOTIFY" POINTER_BITS
#define STUB(name) __itt_stub_##name

/* Intel's library has these too, and no public header declares them. */
int __itt_init_ittlib(const char *path, __itt_group_id groups);
void __itt_fini_ittlib(void);

#pragma GCC visibility push(hidden)

#define ENTRY(name, listed, groups, stub, wakes, result, parameters, arguments) \
	result STUB(name) parameters;
#include "itt_entry_points.h"
#undef ENTRY

#define ENTRY(name, ...) ENTRY_POINT_##name,
enum {
#include "itt_entry_points.h" // NOLINT(readability-duplicate-include)
	ENTRY_POINT_COUNT
};
#undef ENTRY

extern __itt_api_info __itt_loader_api_list[ENTRY_POINT_COUNT + 1];
/* Always this library's own, even if another in the process exports its __itt__ittapi_global. */
extern __itt_global __itt_loader_global;
/* What to load if no variable names a collector; NULL for nothing. */
extern const char *const __itt_loader_default_collector;

/* The function in a slot, or NULL if it is empty or holds its stub. */
static inline void *slot__target(void *slot, void *stub)
{
	void *function = __atomic_load_n((void **)slot, __ATOMIC_ACQUIRE);

	return function == stub ? NULL : function;
}

/* Loads the collector unless that has been tried, and then is slot__target. */
void *__itt_loader_resolve(void *slot, void *stub);

#define TARGET(name) ((SEATRACE_ITT_TYPE(name))slot__target(&ITTNOTIFY_NAME(name), STUB(name)))
#define RESOLVE(name) \
	((SEATRACE_ITT_TYPE(name))__itt_loader_resolve(&ITTNOTIFY_NAME(name), STUB(name)))

/* The lock nests, since malloc and the collector may make ITT calls. Unlocking puts errno back. */
struct loader_hold {
	int saved_errno;
};

void __itt_loader_lock(struct loader_hold *hold);
/* Takes the lock, and returns true, only if the load is still to come. */
bool __itt_loader_lock_if_early(struct loader_hold *hold);
void __itt_loader_unlock(const struct loader_hold *hold);

/* The groups that the environment selects. */
int __itt_loader_groups(void);
/* The collector that the environment names, or else the default; NULL for none. */
const char *__itt_loader_choose(void);
/* Like dlopen. */
void *__itt_loader_open(const char *path);

#pragma GCC visibility pop
