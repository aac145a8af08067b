// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "record/collector_file.h"
#include "record/copies.h"
#include "record/procfs.h"
#include "util/log.h"

#define MAX_KNOWN_FILES 65536
#define ALL_PROCESSES (-1)

/* Values in the maps; only their addresses matter. */
static char is_collector, is_other_file;

struct scan {
	struct probes *probes;
	pid_t thread; /* through which /proc shows the process's memory */
	pid_t attach_pid;
	bool attached_now;
	int found;
	int error;
};

void probes__deinit(struct probes *probes)
{
	map__free(&probes->attached);
	map__free(&probes->known_files);
}

/* Returns 1 if it attached, and 0 if there was no need. */
static int attach_once(struct probes *probes, int fd, const char *name, pid_t pid)
{
	struct stat status = {};
	u64 identity[3];

	fstat(fd, &status);
	identity[0] = status.st_dev;
	identity[1] = status.st_ino;
	identity[2] = pid;
	/* A failure is remembered too, so that it is reported once. */
	if (map__put(&probes->attached, hash_bytes(identity, sizeof(identity)), &is_collector))
		return 0;
	if (!probes->by_pid && probes->attached.count > MAX_COPIES)
		return fail(
			EDQUOT,
			"%s gets no probe, since %d copies of the collector have one; use -a or --cgroup, which let go of unused ones",
			name, MAX_COPIES);
	return tracer__attach_collector(probes->tracer, fd, name, pid) ?: 1;
}

int probes__attach_path(struct probes *probes, const char *path, pid_t pid)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), result;

	if (fd < 0)
		return fail(errno, "cannot open the collector %s: %s", path, strerror(errno));
	result = attach_once(probes, fd, path, probes->by_pid ? pid : ALL_PROCESSES);
	close(fd);
	return MIN(result, 0);
}

static void visit_mapping(void *context, const struct mapping *mapping)
{
	struct scan *scan = context;
	struct probes *probes = scan->probes;
	u64 identity[] = { mapping->device, mapping->inode,
			   hash_bytes(mapping->path, strlen(mapping->path)) };
	u64 key = hash_bytes(identity, sizeof(identity));
	void *kind = map__get(&probes->known_files, key);
	int fd, result;

	if (!mapping->is_executable || !mapping->inode || kind == &is_other_file)
		return;
	probes->saw_libgomp |= !!strstr(mapping->path, "/libgomp");
	fd = procfs__open_mapping(scan->thread, mapping);
	if (fd < 0)
		return;
	if (!kind) {
		if (probes->known_files.count >= MAX_KNOWN_FILES)
			map__free(&probes->known_files);
		kind = is_collector_file(fd) ? &is_collector : &is_other_file;
		map__put(&probes->known_files, key, kind);
	}
	if (kind == &is_collector) {
		result = attach_once(probes, fd, mapping->path, scan->attach_pid);
		probes->saw_collector_mapped = true;
		probes->late_attaches += result || scan->attached_now;
		scan->error = scan->error ?: MIN(result, 0);
		scan->found++;
	}
	close(fd);
}

static void visit_environment(struct scan *scan)
{
	char *path = procfs__getenv(scan->thread, COLLECTOR_VARIABLE);
	int fd = path ? procfs__open_path(scan->thread, path) : -1;

	if (fd >= 0 && is_collector_file(fd)) {
		int result = attach_once(scan->probes, fd, path, scan->attach_pid);

		scan->error = MIN(result, 0);
		scan->found++;
		/* It may have been loaded while we were attaching; if not, nothing was missed. */
		if (result > 0)
			scan->attached_now = true;
	}
	close_fd(&fd);
	free(path);
}

int probes__cover_process(struct probes *probes, pid_t pid)
{
	struct scan scan = { .probes = probes, .thread = procfs__live_thread(pid) };

	if (!scan.thread)
		return 0;
	/* A probe for one process lapses when its main thread ends. */
	scan.attach_pid = probes->by_pid && scan.thread == pid ? pid : ALL_PROCESSES;
	visit_environment(&scan);
	procfs__for_each_mapping(scan.thread, visit_mapping, &scan);
	return scan.error ?: scan.found;
}
