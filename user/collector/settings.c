// SPDX-License-Identifier: BSD-3-Clause
#include "collector/settings.h"

#include <string.h>

bool settings__domain_is_enabled(const char *name)
{
	return true;
}

bool settings__take_command(const char *key, const char *value)
{
	return key && (!strcmp(key, "__sea_cut") || !strcmp(key, "__sea_set_folder") ||
		       !strcmp(key, "__sea_set_ring") || !strcmp(key, "__sea_ftrace_sync"));
}
