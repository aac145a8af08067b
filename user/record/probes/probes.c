// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes/probes.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "record/host/procfs.h"
#include "record/probes/collector_file.h"
#include "record/probes/copies.h"
#include "record/session/capture.h"
#include "util/log.h"

#define MAX_KNOWN_FILES 65536

/* Values in the maps; only their addresses matter. */
static char is_collector, is_other_file;

struct attachment {
	link_vec links;
	int fd; /* the file, or -1 if it has no probe */
	u64 inode;
	pid_t pid;	 /* or ALL_PROCESSES */
	s64 attached_at; /* INT64_MAX if it has no probe */
	pid_t witness;	 /* who was last seen to map it since it was deleted */
	bool is_unused;
};

struct scan {
	struct probes *probes;
	pid_t pid;
	pid_t thread; /* through which /proc shows the process's memory */
	pid_t attach_pid;
	bool attached_now;
	int found;
	int error;
};

void probes__deinit(struct probes *probes)
{
	map_for_each(entry, &probes->attached) {
		struct attachment *attachment = entry->value;

		tracer__keep_links(probes->tracer, &attachment->links);
		close_fd(&attachment->fd);
	}
	map__free_values(&probes->attached);
	map__free(&probes->known_files);
	misses__deinit(&probes->misses);
}

static u64 attachment_key(int fd, pid_t pid)
{
	struct file_identity file = identify_file(fd);

	return hash_bytes((u64[]){ file.key, file.birth, pid }, 3 * sizeof(u64));
}

/* Returns 1 if it attached, and 0 if there was no need. */
static int attach_once(struct probes *probes, int fd, const char *name, pid_t pid)
{
	u64 key = attachment_key(fd, pid);
	struct attachment *attachment;
	int err;

	if (map__get(&probes->attached, key))
		return 0;
	/* A failure is remembered too, so that it is reported once. */
	attachment = map__get_or_make(&probes->attached, key, sizeof(*attachment));
	*attachment = (struct attachment){
		.fd = -1, .inode = identify_file(fd).inode, .pid = pid, .attached_at = INT64_MAX
	};
	if (!probes->by_pid && probes->file_count >= MAX_COPIES)
		return fail(
			EDQUOT,
			"%s gets no probe, since %d copies of the collector have one; use -a or --cgroup, which let go of unused ones",
			name, MAX_COPIES);
	attachment->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	probes->file_count += attachment->fd >= 0;
	err = tracer__attach_collector(probes->tracer, fd, name, pid, &attachment->links);
	if (err)
		return err;
	attachment->attached_at = monotonic_now();
	return 1;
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

static bool is_known_as_other(const struct probes *probes, const struct mapping *mapping)
{
	return map__get(&probes->known_files, mapping__key(mapping)) == &is_other_file;
}

static bool maps_collector(struct probes *probes, const struct mapping *mapping, int fd)
{
	u64 key = mapping__key(mapping);
	void *kind = map__get(&probes->known_files, key);

	probes->saw_libgomp |= !!strstr(mapping->path, "/libgomp");
	if (fd < 0)
		return false;
	if (!kind) {
		if (probes->known_files.count >= MAX_KNOWN_FILES)
			map__free(&probes->known_files);
		kind = is_collector_file(fd) ? &is_collector : &is_other_file;
		map__put(&probes->known_files, key, kind);
	}
	probes->saw_collector_mapped |= kind == &is_collector;
	return kind == &is_collector;
}

static void visit_mapping(void *context, const struct mapping *mapping)
{
	struct scan *scan = context;
	struct probes *probes = scan->probes;
	s64 since = monotonic_now() - ROUND_PERIOD;
	int fd, result;

	if (!mapping->is_executable || !mapping->inode || is_known_as_other(probes, mapping))
		return;
	fd = procfs__open_mapping(scan->thread, mapping);
	if (maps_collector(probes, mapping, fd)) {
		result = attach_once(probes, fd, mapping->path, scan->attach_pid);
		if (probes->is_recording && (result || scan->attached_now))
			misses__add(&probes->misses, scan->pid, since, MAPPED_TOO_EARLY,
				    mapping->path);
		else if (!probes->is_recording && result >= 0 &&
			 mapping_lacks_probe(scan->thread, mapping))
			misses__add(&probes->misses, scan->pid, since, MAPPED_BEYOND_PROBE,
				    mapping->path);
		scan->error = scan->error ?: MIN(result, 0);
		scan->found++;
	}
	close_fd(&fd);
}

/* Returns the earliest that applies to the process, or NULL. With no `fd`, the inode must do. */
static const struct attachment *find_attachment(const struct probes *probes, pid_t pid, int fd,
						u64 inode)
{
	const struct attachment *first = NULL;

	map_for_each(entry, &probes->attached) {
		const struct attachment *attachment = entry->value;

		if ((attachment->pid == pid || attachment->pid == ALL_PROCESSES) &&
		    attachment->inode == inode &&
		    (fd < 0 || entry->key == attachment_key(fd, attachment->pid)) &&
		    (!first || attachment->attached_at < first->attached_at))
			first = attachment;
	}
	return first;
}

void probes__cover_mapping(struct probes *probes, pid_t pid, const struct mapping *mapping,
			   s64 time)
{
	const struct attachment *attachment;
	bool is_late = false;
	int fd;

	if (is_known_as_other(probes, mapping))
		return;
	fd = procfs__open_past_mapping(pid, mapping);
	if (maps_collector(probes, mapping, fd)) {
		attachment = find_attachment(probes, pid, fd, identify_file(fd).inode);
		is_late = !attachment || attachment->attached_at > time;
		/* For the next process that loads it. A scan sees to the probes of a single one. */
		if (!attachment && !probes->by_pid)
			attach_once(probes, fd, mapping->path, ALL_PROCESSES);
	} else if (fd < 0) {
		/* The file is out of reach, so its name and number are all that there is to go by.
		 */
		attachment = find_attachment(probes, pid, fd, mapping->inode);
		is_late = attachment ? attachment->attached_at > time
				     : !!strstr(mapping->path, "libseatrace.so");
	}
	if (is_late)
		misses__add(&probes->misses, pid, time, MAPPED_TOO_EARLY, mapping->path);
	close_fd(&fd);
}

static void visit_environment(struct scan *scan)
{
	char *path = named_collector(scan->thread);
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
	struct scan scan = { .probes = probes, .pid = pid, .thread = procfs__live_thread(pid) };

	if (!scan.thread)
		return 0;
	/* A probe for one process lapses when its main thread ends. */
	scan.attach_pid = probes->by_pid && scan.thread == pid ? pid : ALL_PROCESSES;
	visit_environment(&scan);
	procfs__for_each_mapping(scan.thread, visit_mapping, &scan);
	return scan.error ?: scan.found;
}

struct search {
	struct probes *probes;
	pid_t pid;
	size_t unused;
};

/* By inode alone: /proc and stat() can differ on the device, and to keep a probe does no harm. */
static void note_use(void *context, const struct mapping *mapping)
{
	struct search *search = context;

	if (!mapping->is_executable || !strstr(mapping->path, " (deleted)"))
		return;
	map_for_each(entry, &search->probes->attached) {
		struct attachment *attachment = entry->value;

		if (attachment->is_unused && attachment->inode == mapping->inode) {
			attachment->is_unused = false;
			attachment->witness = search->pid;
			search->unused--;
		}
	}
}

static void search_process(struct search *search, pid_t pid)
{
	search->pid = pid;
	if (search->unused && pid)
		procfs__for_each_mapping(procfs__live_thread(pid), note_use, search);
}

static void find_unused(struct probes *probes, const struct map *targets)
{
	struct search search = { .probes = probes };

	map_for_each(entry, &probes->attached) {
		struct attachment *attachment = entry->value;
		struct stat status;

		attachment->is_unused = !fstat(attachment->fd, &status) && !status.st_nlink;
		search.unused += attachment->is_unused;
	}
	map_for_each(entry, &probes->attached)
		search_process(&search, ((struct attachment *)entry->value)->witness);
	map_for_each(entry, targets)
		search_process(&search, (pid_t)entry->key);
}

void probes__release_deleted(struct probes *probes, const struct map *targets)
{
	VEC(u64) keys = {};
	link_vec links = {};

	find_unused(probes, targets);
	map_for_each(entry, &probes->attached)
		if (((struct attachment *)entry->value)->is_unused)
			vec_push(&keys, entry->key);
	vec_for_each(key, &keys) {
		struct attachment *attachment = map__remove(&probes->attached, *key);

		links__move(&links, &attachment->links);
		vec_push(&links, attachment->fd);
		free(attachment);
		probes->file_count--;
	}
	if (links.count)
		links__close_in_background(&links);
	vec_free(&keys);
}
