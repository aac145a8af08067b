// SPDX-License-Identifier: BSD-3-Clause
#include "record/host/cgroup.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "util/log.h"

/* Goes up from the folder as far as its mount reaches and there is room. Cuts `path` on the way. */
static bool find_place(char *path, struct cgroup_place *place)
{
	struct statx status;

	*place = (struct cgroup_place){};
	while (!statx(AT_FDCWD, *path ? path : "/", 0, STATX_INO, &status)) {
		char *slash = strrchr(path, '/');

		place->base_id = status.stx_ino;
		if (!slash || status.stx_attributes & STATX_ATTR_MOUNT_ROOT ||
		    place->name_count == CGROUP_PLACE_NAMES || strlen(slash) > CGROUP_NAME_SIZE)
			return true;
		memmove(place->names + 1, place->names,
			place->name_count++ * sizeof(*place->names));
		memset(place->names, 0, sizeof(*place->names));
		memcpy(place->names, slash + 1, strlen(slash + 1));
		*slash = '\0';
	}
	return false;
}

int cgroup__find(const char *path, struct cgroup_place *place)
{
	static const char *const roots[] = { "", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/" };
	bool is_v1 = false, is_found = false;

	for (size_t i = 0; *path && !is_found && i < ARRAY_SIZE(roots); i++) {
		/* The last slash rules out all but a folder. */
		char *given = xasprintf("%s%s/", roots[i], path), *whole = realpath(given, NULL);
		struct statfs system;

		if (whole && !statfs(whole, &system)) {
			is_v1 |= system.f_type == CGROUP_SUPER_MAGIC;
			is_found = system.f_type == CGROUP2_SUPER_MAGIC && find_place(whole, place);
		}
		free(whole);
		free(given);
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
