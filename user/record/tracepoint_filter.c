// SPDX-License-Identifier: BSD-3-Clause
#include "record/tracepoint_filter.h"

#include <fcntl.h>
#include <tracefs.h>

#include "util/file.h"
#include "util/log.h"
#include "util/map.h"

#define FILTER_FILE "set_event_pid"
/* PID_MAX_LIMIT, which no thread gets. An empty list would let the whole machine through. */
#define NO_THREAD (4 << 20)
/* A thread that begins while the kernel replaces the list can miss it. The next pass finds that. */
#define MAX_PASSES 3

static void read_listed(struct trace_instance *instance, struct map *listed)
{
	char *text = tracefs_instance_file_read(instance->handle, FILTER_FILE, NULL), *at = text;
	u64 tid;

	while (at && (tid = strtoul(at, &at, 10)))
		map__put(listed, tid, listed);
	free(text);
}

static void add_if_missing(byte_vec *text, struct map *listed, pid_t tid)
{
	char number[16];
	size_t length = snprintf(number, sizeof(number), "%d\n", tid);

	if (!map__put(listed, tid, listed))
		vec_append(text, number, length);
}

static void list_missing(struct trace_instance *instance, const pid_vec *processes, byte_vec *text)
{
	struct map listed = {};
	pid_vec threads = {};

	text->count = 0;
	read_listed(instance, &listed);
	add_if_missing(text, &listed, NO_THREAD);
	vec_for_each(pid, processes) {
		procfs__list_threads(*pid, &threads);
		vec_for_each(tid, &threads)
			add_if_missing(text, &listed, *tid);
	}
	vec_free(&threads);
	map__free(&listed);
}

int tracepoint_filter__add(struct trace_instance *instance, const pid_vec *processes)
{
	int fd = tracefs_instance_file_open(instance->handle, FILTER_FILE, O_WRONLY | O_CLOEXEC);
	int err = fd < 0 ? -errno : 0;
	byte_vec text = {};

	for (int pass = 0; !err && pass < MAX_PASSES; pass++) {
		list_missing(instance, processes, &text);
		if (!text.count)
			break;
		/* All at once: each write copies the list, and waits for a grace period. */
		err = write_fully(fd, text.items, text.count);
	}
	vec_free(&text);
	close_fd(&fd);
	return err ? fail(-err, "cannot limit the tracepoints to the targets: %s", strerror(-err))
		   : 0;
}
