// SPDX-License-Identifier: BSD-3-Clause
#include "record/probes/finder.h"

#include <bpf/libbpf.h>
#include <glob.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "record/host/cpus.h"
#include "record/host/perf_rings.h"
#include "record/probes/collector_file.h"
#include "record/probes/copies.h"
#include "record/probes/misses.h"
#include "record/session/capture.h"
#include "util/log.h"

#define INSTALLED_COPIES "{/usr,/usr/local}/lib{,64,/*-linux-gnu}/libseatrace.so.1"
#define MAPPING_RING_BYTES (512U << 10)
#define MAX_OTHER_FILES 65536
#define SWEEP_PERIOD (2 * NS_PER_S)
/* One step that takes longer than this is taken to hang. */
#define PATIENCE (5 * NS_PER_S)

struct finder {
	/* The thread's own. */
	struct tracer *tracer;
	enum target_scope scope;
	struct copies copies;
	struct map other_files; /* by mapping: those that are no collector */
	struct perf_rings *mappings;
	u64 cpus; /* stands for those that `mappings` was opened on */
	struct ring_buffer *arrivals;
	char *own_collector, *own_collector32;
	s64 last_sweep;
	s64 unused_before; /* a copy last seen before this is to be let go */
	bool has_lost_records;

	struct misses misses;

	/* Atomic. */
	s64 last_step;
	bool is_ready, is_stopping, is_done;

	pthread_t thread;
	bool has_thread;
	bool was_stuck;
	int stop_fd;
};

/* One process, as it is being looked at. */
struct visit {
	struct finder *finder;
	pid_t pid;
	pid_t thread; /* through which /proc shows its memory */
	s64 start;
};

#define load(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define store(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

static void note_step(struct finder *finder)
{
	store(finder->last_step, monotonic_now());
}

static bool is_stuck(struct finder *finder)
{
	return !load(finder->is_done) && monotonic_now() - load(finder->last_step) > PATIENCE;
}

static bool is_in_scope(const struct finder *finder, pid_t pid)
{
	return pid && pid != getpid() &&
	       (finder->scope == TARGET_SCOPE_MACHINE || tracer__is_target(finder->tracer, pid));
}

/* Closes `fd`, which may be an error. Returns as copies__cover(). */
static int cover(struct finder *finder, int fd, const char *name, pid_t witness, struct copy **copy)
{
	int err = fd < 0 ? -ENOENT : copies__cover(&finder->copies, fd, name, witness, copy);

	close_fd(&fd);
	note_step(finder);
	return err;
}

static int cover_mapped(struct finder *finder, int fd, const struct mapping *mapping, u64 key,
			pid_t pid, struct copy **copy)
{
	int err = cover(finder, fd, mapping->path, pid, copy);

	if (err == -ENOEXEC) {
		if (finder->other_files.count >= MAX_OTHER_FILES)
			map__free(&finder->other_files);
		map__put(&finder->other_files, key, finder);
	}
	return err;
}

static void cover_named(struct finder *finder, pid_t pid, pid_t thread)
{
	char *path = named_collector(thread);
	struct copy *copy;

	if (path)
		cover(finder, procfs__open_path(thread, path), path, pid, &copy);
	free(path);
}

static void cover_installed(struct finder *finder)
{
	const char *const known[] = { finder->own_collector, finder->own_collector32,
				      getenv(COLLECTOR_VARIABLE) };
	struct copy *copy;
	glob_t found = {};

	glob(INSTALLED_COPIES, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < ARRAY_SIZE(known) + found.gl_pathc; i++) {
		const char *path =
			i < ARRAY_SIZE(known) ? known[i] : found.gl_pathv[i - ARRAY_SIZE(known)];

		if (path)
			cover(finder, procfs__open_path(getpid(), path), path, 0, &copy);
	}
	globfree(&found);
}

static void visit_mapping(void *context, const struct mapping *mapping)
{
	const struct visit *visit = context;
	struct finder *finder = visit->finder;
	u64 key = mapping__key(mapping);
	struct copy *copy;
	int err;

	if (!mapping->is_executable || !mapping->inode || map__get(&finder->other_files, key))
		return;
	err = cover_mapped(finder, procfs__open_mapping(visit->thread, mapping), mapping, key,
			   visit->pid, &copy);
	if (err && err != -EDQUOT)
		return;
	if (finder->is_ready) {
		if (err || copy->attached_at > visit->start)
			misses__add(&finder->misses, visit->pid, visit->start - ROUND_PERIOD,
				    MAPPED_TOO_EARLY, mapping->path);
		return;
	}
	if (err || copy->attached_at == INT64_MAX)
		misses__add(&finder->misses, visit->pid, visit->start,
			    "uses the collector %s, which has no probe, so its events are missing",
			    mapping->path);
	else if (mapping_lacks_probe(visit->thread, mapping))
		misses__add(&finder->misses, visit->pid, visit->start, MAPPED_BEYOND_PROBE,
			    mapping->path);
}

/* A copy that is mapped and has had no probe since `start` counts as a miss. */
static void visit_process(struct finder *finder, pid_t pid, s64 start)
{
	struct visit visit = { finder, pid, procfs__live_thread(pid), start };

	note_step(finder);
	if (!visit.thread || !is_in_scope(finder, pid))
		return;
	cover_named(finder, pid, visit.thread);
	procfs__for_each_mapping(visit.thread, visit_mapping, &visit);
}

static void visit_all(struct finder *finder)
{
	s64 start = monotonic_now();
	pid_vec all = {};

	/* Inode numbers are used again, and /proc does not tell their generations. */
	map__free(&finder->other_files);
	procfs__list_processes(&all);
	vec_for_each(pid, &all)
		if (!load(finder->is_stopping))
			visit_process(finder, *pid, start);
	vec_free(&all);
}

/* For a file that is out of reach by now. Its name is then all that there is to go by. */
static bool was_missed(const struct finder *finder, const struct mapping *mapping, u64 key,
		       s64 time)
{
	map_for_each(entry, &finder->copies.by_file) {
		const struct copy *copy = entry->value;

		if (copy->mapping == key)
			return copy->attached_at > time;
	}
	return strstr(mapping->path, "libseatrace.so");
}

static void on_mmap(struct finder *finder, const struct perf_item *item)
{
	const struct mapping mapping = perf_item__mapping(item);
	u64 key = mapping__key(&mapping);
	s64 time = (s64)item->stamp.time;
	pid_t pid = (pid_t)item->mmap.pid;
	struct copy *copy;
	int err;

	if (!mapping.inode || map__get(&finder->other_files, key) || !is_in_scope(finder, pid))
		return;
	err = cover_mapped(finder, procfs__open_past_mapping(pid, &mapping), &mapping, key, pid,
			   &copy);
	if (!err)
		copy->mapping = key;
	if (err == -ENOENT ? was_missed(finder, &mapping, key, time)
			   : err == -EDQUOT || (!err && copy->attached_at > time))
		misses__add(&finder->misses, pid, time, MAPPED_TOO_EARLY, mapping.path);
}

static int on_record(void *context, const struct perf_item *item)
{
	struct finder *finder = context;

	note_step(finder);
	if (item->header.type == PERF_RECORD_MMAP2) {
		on_mmap(finder, item);
	} else if (item->header.type == PERF_RECORD_LOST) {
		misses__add(&finder->misses, 0, (s64)item->previous_time, MAPPINGS_LOST);
		finder->has_lost_records = true;
	}
	return 0;
}

static int on_arrival(void *context, void *data, size_t size)
{
	const struct arrival *arrival = data;
	pid_t pid = (pid_t)arrival->pid;

	if (arrival->is_exec)
		cover_named(context, pid, pid);
	else
		visit_process(context, pid, (s64)arrival->time);
	return 0;
}

static bool has_unseen_copy(const struct finder *finder, s64 since)
{
	map_for_each(entry, &finder->copies.by_file)
		if (((const struct copy *)entry->value)->seen_at < since)
			return true;
	return false;
}

/* Asks the last user of each copy, and all processes only if a copy has long been without one. */
static void sweep(struct finder *finder)
{
	s64 start = monotonic_now();
	pid_vec witnesses = {};

	cover_installed(finder);
	map_for_each(entry, &finder->copies.by_file) {
		const struct copy *copy = entry->value;

		if (copy->seen_at < start && copy->witness)
			vec_push(&witnesses, copy->witness);
	}
	vec_for_each(pid, &witnesses)
		visit_process(finder, *pid, start);
	vec_free(&witnesses);
	if (has_unseen_copy(finder, finder->last_sweep)) {
		visit_all(finder);
		finder->unused_before = finder->last_sweep;
	}
	finder->last_sweep = start;
}

static void catch_up(struct finder *finder)
{
	ring_buffer__consume(finder->arrivals);
	perf_rings__read(finder->mappings, monotonic_now(), on_record, finder);
	if (finder->has_lost_records)
		visit_all(finder);
	finder->has_lost_records = false;
}

static u64 sum_of_cpus(const struct finder *finder)
{
	u64 sum = 0;

	for (u32 cpu = 0; cpu < tracer__cpu_count(finder->tracer); cpu++)
		sum += cpu__incarnation(cpu);
	return sum;
}

static int open_mappings(struct finder *finder, struct perf_rings **mappings)
{
	const struct perf_rings_options options = {
		.pid = -1, .mappings = true, .is_urgent = true, .ring_bytes = MAPPING_RING_BYTES
	};
	u64 cpus = sum_of_cpus(finder);
	int err = perf_rings__new(options, mappings);

	if (!err)
		finder->cpus = cpus;
	return err;
}

/* A perf event ends when its CPU goes offline, and one that comes online has none. */
static void follow_cpus(struct finder *finder)
{
	struct perf_rings *mappings;

	if (sum_of_cpus(finder) == finder->cpus || open_mappings(finder, &mappings))
		return;
	catch_up(finder);
	perf_rings__free(finder->mappings);
	finder->mappings = mappings;
	visit_all(finder);
}

static void *work(void *context)
{
	struct finder *finder = context;
	struct pollfd fds[] = {
		{ .fd = perf_rings__fd(finder->mappings), .events = POLLIN },
		{ .fd = ring_buffer__epoll_fd(finder->arrivals), .events = POLLIN },
		{ .fd = finder->stop_fd, .events = POLLIN },
	};

	finder->last_sweep = monotonic_now();
	cover_installed(finder);
	visit_all(finder);
	store(finder->is_ready, true);
	while (!load(finder->is_stopping)) {
		catch_up(finder);
		if (monotonic_now() - finder->last_sweep >= SWEEP_PERIOD) {
			follow_cpus(finder);
			fds[0].fd = perf_rings__fd(finder->mappings);
			sweep(finder);
		} else if (!copies__release_one(&finder->copies, finder->unused_before)) {
			/* One goes at a time, since a new copy must not wait for long. */
			poll(fds, ARRAY_SIZE(fds), SWEEP_PERIOD / NS_PER_MS / 4);
		}
		note_step(finder);
	}
	catch_up(finder);
	perf_rings__read_last_losses(finder->mappings, monotonic_now(), on_record, finder);
	store(finder->is_done, true);
	return NULL;
}

static int start(struct finder *finder)
{
	int err = open_mappings(finder, &finder->mappings);

	if (err)
		return fail(
			-err,
			"cannot follow where code is loaded: %s; -a and --cgroup need perf events, with CAP_SYS_ADMIN if kernel.perf_event_paranoid is 3, and outside any sandbox that forbids them",
			strerror(-err));
	finder->arrivals =
		ring_buffer__new(tracer__arrival_ring(finder->tracer), on_arrival, finder, NULL);
	note_step(finder);
	err = finder->arrivals && finder->stop_fd >= 0
		      ? pthread_create(&finder->thread, NULL, work, finder)
		      : errno;
	if (err)
		return fail(err, "cannot start to look for collectors: %s", strerror(err));
	finder->has_thread = true;
	while (!load(finder->is_ready) && !is_stuck(finder))
		usleep(1000);
	return 0;
}

int finder__new(struct tracer *tracer, enum target_scope scope, struct finder **result)
{
	struct finder *finder = *result = xmalloc(sizeof(*finder));

	*finder = (struct finder){ .tracer = tracer,
				   .scope = scope,
				   .copies.tracer = tracer,
				   .own_collector = own_collector_path(),
				   .own_collector32 = own_collector32_path(),
				   .misses.tracer = tracer,
				   .stop_fd = eventfd(0, EFD_CLOEXEC) };
	return start(finder);
}

void finder__stop(struct finder *finder)
{
	if (!finder->has_thread)
		return;
	store(finder->is_stopping, true);
	eventfd_write(finder->stop_fd, 1);
	while (!load(finder->is_done) && !is_stuck(finder))
		usleep(1000);
}

bool finder__free(struct finder *finder)
{
	if (!finder)
		return true;
	finder__stop(finder);
	if (finder->has_thread && !load(finder->is_done))
		return false;
	if (finder->has_thread)
		pthread_join(finder->thread, NULL);
	copies__deinit(&finder->copies);
	misses__deinit(&finder->misses);
	map__free(&finder->other_files);
	ring_buffer__free(finder->arrivals);
	perf_rings__free(finder->mappings);
	close_fd(&finder->stop_fd);
	free(finder->own_collector);
	free(finder->own_collector32);
	free(finder);
	return true;
}

u64 finder__take_misses(struct finder *finder, s64 *since)
{
	bool is_stuck_now = is_stuck(finder);

	if (is_stuck_now && !finder->was_stuck) {
		log_warning(
			"a file system does not answer; until it does, new copies of the collector get no probe");
		misses__add_silently(&finder->misses, 0, load(finder->last_step));
	}
	finder->was_stuck = is_stuck_now;
	return misses__take(&finder->misses, since);
}
