// SPDX-License-Identifier: BSD-3-Clause
/* Which collector and which groups of calls the environment asks for. */
#include <dlfcn.h>
#include <stdlib.h>

#include "loader/loader.h"
#include "wire/itt_groups.h"

#define FOR_TPROFILE \
	(__itt_group_control | __itt_group_thread | __itt_group_sync | __itt_group_mark)
#define FOR_TCHECK (FOR_TPROFILE | __itt_group_fsync | __itt_group_suppress)

int __itt_loader_groups(void)
{
	const char *list = secure_getenv(ITT_GROUPS_VARIABLE);

	if (list)
		return itt_groups_parse(list);
	if (secure_getenv("KMP_FOR_TPROFILE"))
		return FOR_TPROFILE;
	return secure_getenv("KMP_FOR_TCHECK") ? FOR_TCHECK : __itt_group_none;
}

const char *__itt_loader_choose(void)
{
	const char *path = secure_getenv(COLLECTOR_VARIABLE) ?: __itt_loader_default_collector;

	return !path && __itt_loader_groups() ? "libittnotify.so" : path;
}

void *__itt_loader_open(const char *path)
{
	void *library = dlopen(path, RTLD_LAZY);

	/* A sanitizer wraps dlopen, which then follows the sanitizer's run path instead of ours. */
	if (!library && path == __itt_loader_default_collector)
		library = dlmopen(LM_ID_BASE, path, RTLD_LAZY);
	/* The run path is that of the return address, so this must not end in a tail call. */
	__asm__ volatile("");
	return library;
}
