// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes/load_watch.h"

#include <sys/stat.h>

#include "record/host/perf_rings.h"
#include "record/probes/collector_file.h"
#include "record/probes/probe_notes.h"
#include "record/probes/survey.h"
#include "record/session/capture.h"

/* The start and the end of every thread come too, and a burst of them can starve the reader. */
#define RING_BYTES (1U << 20)
#define MAX_KNOWN_FILES 65536

/* Values in a map; only their addresses matter. */
static char has_loader, has_no_loader;

struct process {
	pid_t pid;
	bool is_target;
	bool is_32_bit; /* it has a 32-bit static part, and we have no such collector */
	uid_t user;
	s64 time;
	char *unreadable; /* the collector that it would load, if it cannot; or NULL */
	int error;	  /* why not */
};

struct load_watch {
	struct probes *probes;
	const char *collector;
	bool has_collector32;
	struct perf_rings *mappings;
	struct process latest; /* a process loads its libraries one after another */
	struct map files;      /* by mapping: whether it has a static part */
	/* They have one, and cannot read the collector. It is known only at their end. */
	VEC(struct process) suspects;
};

struct load_watch *load_watch__new(struct probes *probes, const char *collector)
{
	const struct perf_rings_options options = { .pid = -1,
						    .mappings = true,
						    .ring_bytes = RING_BYTES };
	struct perf_rings *mappings;
	struct load_watch *watch;
	char *collector32;

	if (perf_rings__new(options, &mappings))
		return NULL;
	watch = xmalloc(sizeof(*watch));
	collector32 = own_collector32_path();
	*watch = (struct load_watch){ probes, collector, collector32 != NULL, mappings };
	free(collector32);
	return watch;
}

void load_watch__free(struct load_watch *watch)
{
	if (!watch)
		return;
	perf_rings__free(watch->mappings);
	free(watch->latest.unreadable);
	map__free(&watch->files);
	vec_for_each(suspect, &watch->suspects)
		free(suspect->unreadable);
	vec_free(&watch->suspects);
	free(watch);
}

static bool mode_allows(const char *path, const struct target_facts *facts)
{
	struct stat status;
	mode_t needed;

	if (stat(path, &status))
		return true;
	needed = S_ISDIR(status.st_mode) ? S_IXOTH : S_IROTH;
	if (status.st_uid == facts->user)
		needed <<= 6;
	else if (status.st_gid == facts->group)
		needed <<= 3;
	return status.st_mode & needed;
}

/* An ACL or a further group can allow more. The process clears itself then, by loading the file. */
static bool may_read(pid_t viewer, const char *path, const struct target_facts *facts)
{
	char *whole = xasprintf("/proc/%d/%s/%s", viewer, *path == '/' ? "root" : "cwd", path);
	char *top = whole + strlen(whole) - strlen(path), *slash;
	bool is_allowed = mode_allows(whole, facts);

	while (is_allowed && (slash = strrchr(top, '/'))) {
		*slash = '\0';
		is_allowed = mode_allows(whole, facts);
	}
	free(whole);
	return is_allowed;
}

/* Returns why the process cannot open the collector, or 0. */
static int try_collector(pid_t pid, pid_t thread, const char *path,
			 const struct target_facts *facts)
{
	int fd;

	/* The dynamic linker searches for such a name. */
	if (!strchr(path, '/'))
		return 0;
	fd = procfs__open_as(NULL, pid, path);
	if (fd < 0)
		return fd == -ENOENT ? ENOENT : 0;
	close(fd);
	return facts->user && !may_read(thread ?: getpid(), path, facts) ? EACCES : 0;
}

static void look_at(struct load_watch *watch, pid_t pid, s64 time)
{
	struct process *process = &watch->latest;
	struct target_facts facts;
	pid_t thread;
	char *path;

	free(process->unreadable);
	*process = (struct process){ .pid = pid, .time = time };
	process->is_target = tracer__describe_target(watch->probes->tracer, pid, &facts);
	if (!process->is_target || facts.has_collector)
		return;
	thread = procfs__live_thread(pid);
	path = thread ? named_collector(thread) : NULL;
	if (!path && watch->collector)
		path = xstrdup(watch->collector);
	process->user = facts.user;
	process->error = path ? try_collector(pid, thread, path, &facts) : 0;
	if (process->error)
		process->unreadable = path;
	else
		free(path);
}

static bool has_static_part(struct load_watch *watch, pid_t pid, const struct mapping *mapping,
			    bool only_32_bit)
{
	u64 key = mapping__key(mapping) + only_32_bit;
	void *kind = map__get(&watch->files, key);
	int fd;

	if (kind)
		return kind == &has_loader;
	fd = procfs__open_past_mapping(pid, mapping);
	if (fd < 0)
		return false;
	kind = (!only_32_bit || is_i386_file(fd)) && file_has_itt_loader(fd) ? &has_loader
									     : &has_no_loader;
	close(fd);
	if (watch->files.count >= MAX_KNOWN_FILES)
		map__free(&watch->files);
	map__put(&watch->files, key, kind);
	return kind == &has_loader;
}

static void on_mmap(struct load_watch *watch, const struct perf_item *item)
{
	const struct mapping mapping = perf_item__mapping(item);
	struct process *process = &watch->latest;
	pid_t pid = (pid_t)item->mmap.pid;

	if (!mapping.inode || !pid)
		return;
	if (process->pid != pid)
		look_at(watch, pid, (s64)item->stamp.time);
	if (!process->is_target)
		return;
	probes__cover_mapping(watch->probes, pid, &mapping, (s64)item->stamp.time);
	if (!watch->has_collector32 && !process->is_32_bit &&
	    has_static_part(watch, pid, &mapping, true)) {
		process->is_32_bit = true;
		vec_push(&watch->suspects, *process);
		process->unreadable = NULL;
	} else if (process->unreadable && has_static_part(watch, pid, &mapping, false)) {
		vec_push(&watch->suspects, *process);
		process->unreadable = NULL;
	}
}

static int on_record(void *context, const struct perf_item *item)
{
	struct load_watch *watch = context;

	if (item->header.type == PERF_RECORD_MMAP2)
		on_mmap(watch, item);
	else if (item->header.type == PERF_RECORD_LOST)
		misses__add(&watch->probes->misses, 0, (s64)item->previous_time, MAPPINGS_LOST);
	return 0;
}

/* Returns false if it is too early to tell. */
static bool judge(struct load_watch *watch, const struct process *suspect, bool is_last)
{
	bool is_alive = procfs__live_thread(suspect->pid);
	struct target_facts facts;

	tracer__describe_target(watch->probes->tracer, suspect->pid, &facts);
	if (facts.has_collector)
		return true;
	if (is_alive && !is_last)
		return false;
	if (suspect->is_32_bit) {
		misses__add(
			&watch->probes->misses, suspect->pid, suspect->time,
			"is a 32-bit program with ITT calls, whose events are missing: " NO_COLLECTOR_32);
		return true;
	}
	misses__add(
		&watch->probes->misses, suspect->pid, suspect->time,
		"has ITT calls, but as user %u it cannot load the collector %s: %s, so its events are missing; put the collector where it can",
		suspect->user, suspect->unreadable, strerror(suspect->error));
	return true;
}

void load_watch__read(struct load_watch *watch, bool is_last)
{
	s64 now = monotonic_now();
	size_t kept = 0;

	if (!watch)
		return;
	watch->latest.pid = 0;
	perf_rings__read(watch->mappings, now, on_record, watch);
	if (is_last)
		perf_rings__read_last_losses(watch->mappings, now, on_record, watch);
	vec_for_each(suspect, &watch->suspects) {
		if (judge(watch, suspect, is_last))
			free(suspect->unreadable);
		else
			watch->suspects.items[kept++] = *suspect;
	}
	watch->suspects.count = kept;
}
