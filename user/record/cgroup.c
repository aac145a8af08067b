// SPDX-License-Identifier: BSD-3-Clause
#include "record/cgroup.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "util/log.h"

int cgroup__find_id(const char *path, u64 *id)
{
	static const char *const roots[] = { "", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/" };
	bool is_v1 = false, is_found = false;

	for (size_t i = 0; *path && !is_found && i < ARRAY_SIZE(roots); i++) {
		char *whole = xasprintf("%s%s", roots[i], path);
		struct statfs system;
		struct stat status;

		if (!statfs(whole, &system) && !stat(whole, &status) && S_ISDIR(status.st_mode)) {
			is_v1 |= system.f_type == CGROUP_SUPER_MAGIC;
			is_found = system.f_type == CGROUP2_SUPER_MAGIC;
			*id = status.st_ino;
		}
		free(whole);
	}
	if (is_found)
		return 0;
	if (is_v1)
		return fail(
			ENOTSUP,
			"%s belongs to cgroup v1, and --cgroup needs v2; give the path after '0::' in /proc/PID/cgroup, or use -p",
			path);
	return fail(
		ENOENT,
		"there is no cgroup %s; give a folder under /sys/fs/cgroup, or the path after '0::' in /proc/PID/cgroup",
		path);
}
