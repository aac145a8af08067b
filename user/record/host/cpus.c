// SPDX-License-Identifier: BSD-3-Clause
#include "record/host/cpus.h"

#include <fcntl.h>
#include <sys/stat.h>

/* A CPU that cannot be taken offline has no such file. */
static bool is_online(int folder_fd)
{
	int fd = openat(folder_fd, "online", O_RDONLY | O_CLOEXEC);
	char state = '1';
	bool online = fd < 0 || read(fd, &state, 1) < 0 || state == '1';

	close_fd(&fd);
	return online;
}

u64 cpu__incarnation(u32 cpu)
{
	char *folder = xasprintf("/sys/devices/system/cpu/cpu%u", cpu);
	int folder_fd = open(folder, O_PATH | O_CLOEXEC);
	struct stat topology;
	u64 incarnation = 0;

	/* The kernel makes that folder anew, so even a moment offline shows. */
	if (folder_fd >= 0 && is_online(folder_fd))
		incarnation = fstatat(folder_fd, "topology", &topology, 0) ? 1 : topology.st_ino;
	close_fd(&folder_fd);
	free(folder);
	return incarnation;
}
