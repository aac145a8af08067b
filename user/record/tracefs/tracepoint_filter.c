// SPDX-License-Identifier: BSD-3-Clause
#include "record/tracefs/tracepoint_filter.h"

#include <fcntl.h>
#include <tracefs.h>

#include "util/file.h"
#include "util/log.h"

#define FILTER_FILE "set_event_pid"
/* PID_MAX_LIMIT, which no thread gets. An empty list would let the whole machine through. */
#define NO_THREAD (4 << 20)
#define MAX_WRITES 3

/* Returns whether it is new to the set. */
static bool put_id(struct map *set, u64 id)
{
	return !map__put(set, id, set);
}

void tracepoint_filter__deinit(struct tracepoint_filter *filter)
{
	map__free(&filter->recent[0]);
	map__free(&filter->recent[1]);
}

static void read_list(const struct tracepoint_filter *filter, struct map *listed)
{
	char *text = tracefs_instance_file_read(filter->instance->handle, FILTER_FILE, NULL);
	u64 tid;

	map__free(listed);
	for (char *at = text; at && (tid = strtoul(at, &at, 10));)
		put_id(listed, tid);
	free(text);
}

/* Adds a thread's whole process to the set. Returns whether there is such a thread. */
static bool gather_threads(struct map *set, pid_t tid)
{
	pid_vec threads = {};
	bool exists;

	if (map__get(set, tid))
		return true;
	procfs__list_threads(tid, &threads);
	vec_for_each(thread, &threads)
		put_id(set, *thread);
	exists = threads.count;
	vec_free(&threads);
	return exists;
}

/* All at once: each write copies the list, and waits for a grace period. */
static int write_list(const struct tracepoint_filter *filter, const byte_vec *text)
{
	int fd = tracefs_instance_file_open(filter->instance->handle, FILTER_FILE,
					    O_WRONLY | O_CLOEXEC);
	int err = fd < 0 ? -errno : write_fully(fd, text->items, text->count);

	close_fd(&fd);
	return err ? fail(-err, "cannot limit the tracepoints to the targets: %s", strerror(-err))
		   : 0;
}

/* Returns 1 if some were missing, 0 if none, or a negative errno. */
static int write_missing(const struct tracepoint_filter *filter, const struct map *wanted,
			 struct map *listed)
{
	byte_vec text = {};
	int result;

	read_list(filter, listed);
	map_for_each(entry, wanted) {
		char number[16];
		size_t length = snprintf(number, sizeof(number), "%u\n", (u32)entry->key);

		if (put_id(listed, entry->key))
			vec_append(&text, number, length);
	}
	result = text.count ? write_list(filter, &text) ?: 1 : 0;
	vec_free(&text);
	return result;
}

/* Frees `wanted`. */
static int list_threads(const struct tracepoint_filter *filter, struct map *wanted)
{
	struct map listed = {};
	int result, writes = 0;

	/* The new list lacks any thread that began while the kernel copied the old one. */
	while ((result = write_missing(filter, wanted, &listed)) > 0 && ++writes < MAX_WRITES) {
		map__free(wanted);
		map_for_each(entry, &listed)
			gather_threads(wanted, (pid_t)entry->key);
	}
	map__free(wanted);
	map__free(&listed);
	return MIN(result, 0);
}

int tracepoint_filter__start(struct tracepoint_filter *filter, const pid_vec *processes)
{
	struct map wanted = {};

	put_id(&wanted, NO_THREAD);
	vec_for_each(pid, processes) {
		put_id(&filter->recent[0], *pid);
		gather_threads(&wanted, *pid);
	}
	return list_threads(filter, &wanted);
}

int tracepoint_filter__add(struct tracepoint_filter *filter, const pid_vec *processes, u64 *late)
{
	struct map listed = {}, wanted = {};

	*late = 0;
	read_list(filter, &listed);
	vec_for_each(pid, processes) {
		bool was_recent = map__get(&filter->recent[1], *pid);

		was_recent |= !put_id(&filter->recent[0], *pid);
		if (put_id(&listed, *pid))
			*late +=
				gather_threads(&wanted, *pid) || (filter->fork_type && !was_recent);
	}
	map__free(&listed);
	return wanted.count ? list_threads(filter, &wanted) : 0;
}

int tracepoint_filter__watch_forks(struct tracepoint_filter *filter)
{
	static const char field[] = " child_pid;\toffset:";
	char *format, *offset;
	int type = trace_instance__enable(filter->instance, "sched", "sched_process_fork", &format);

	if (type < 0)
		return type;
	offset = strstr(format, field);
	if (offset) {
		filter->fork_type = type;
		filter->child_offset = strtoul(offset + strlen(field), NULL, 10);
	}
	free(format);
	return 0;
}

/* The instance has the forks of listed threads alone, and the kernel lists their children. */
void tracepoint_filter__see(struct tracepoint_filter *filter, const struct tracepoint_common *event,
			    size_t size)
{
	u32 child;

	if (event->type != filter->fork_type || size < filter->child_offset + sizeof(child))
		return;
	memcpy(&child, (const u8 *)event + filter->child_offset, sizeof(child));
	put_id(&filter->recent[0], child);
}

void tracepoint_filter__end_round(struct tracepoint_filter *filter)
{
	map__free(&filter->recent[1]);
	filter->recent[1] = filter->recent[0];
	filter->recent[0] = (struct map){};
}
