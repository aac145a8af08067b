// SPDX-License-Identifier: BSD-3-Clause
#include "record/bpf/targets.h"

#include <sys/syscall.h>

#include "util/log.h"
#include "wire/counter.h"

#define MAX_TO_SCAN 256

/* The value in `live`; only its address matters. */
static char is_live;

void targets__deinit(struct targets *targets)
{
	vec_for_each(root, &targets->roots)
		close(root->pidfd);
	vec_free(&targets->roots);
	vec_free(&targets->adopted);
	vec_free(&targets->to_scan);
	map__free(&targets->live);
}

static int add_root(struct targets *targets, pid_t pid)
{
	int pidfd;

	if (map__get(&targets->live, pid))
		return 0;
	pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (pidfd < 0)
		return -errno;
	vec_push(&targets->roots, (struct root){ pid, pidfd });
	map__put(&targets->live, pid, &is_live);
	return 0;
}

int targets__add(struct targets *targets, pid_t pid)
{
	int err = add_root(targets, pid);
	struct proc_status status;

	if (!err && !procfs__live_thread(pid))
		err = -ESRCH;
	if (!err)
		return 0;
	if (err == -ESRCH)
		return fail(ESRCH, "there is no process %d; check the pid with ps", pid);
	if (procfs__read_status(pid, &status) && (err == -EINVAL || err == -ENOENT))
		return fail(EINVAL,
			    "%d is a thread; give -p its process, the Tgid in /proc/%d/status", pid,
			    pid);
	return fail(-err, "cannot open process %d: %s", pid, strerror(-err));
}

void targets__add_adopted(struct targets *targets, pid_t pid)
{
	if (!map__put(&targets->live, pid, &is_live))
		vec_push(&targets->adopted, pid);
}

/* Adds the children of known targets. The recorder can be one, as with `record -p $$`. */
static void add_children(struct targets *targets)
{
	struct proc_status status;
	pid_vec all = {};

	procfs__list_processes(&all);
	vec_for_each(pid, &all)
		if (*pid != getpid() && procfs__read_status(*pid, &status) &&
		    map__get(&targets->live, status.parent))
			add_root(targets, *pid);
	vec_free(&all);
}

int targets__mark(struct targets *targets, struct tracer *tracer, bool descendants)
{
	size_t marked = 0, given = targets->roots.count;

	/* A process is marked before its children are sought, so that none is born unseen. */
	for (int pass = 0; marked < targets->roots.count; pass++) {
		for (; marked < targets->roots.count; marked++) {
			const struct root *root = &targets->roots.items[marked];
			int err = tracer__mark_target(tracer, root->pidfd);

			if (err && (err != -ENOENT || marked < given))
				return fail(-err, "cannot record process %d: %s", root->pid,
					    err == -ENOENT ? "it has ended" : strerror(-err));
		}
		/* After a few passes, all that still turn up are children that BPF has marked. */
		if (descendants && pass < 16)
			add_children(targets);
	}
	return 0;
}

static int describe_thread(struct chunk_builder *builder, pid_t pid, pid_t tid, bool is_target)
{
	struct record_task record = { .head = { RECORD_HEAD(RECORD_EXISTS, record), .tid = tid,
						.time = read_clock(CLOCK_MONOTONIC) },
				      .pid = pid,
				      .flags = is_target ? TASK_IS_TARGET : 0 };
	struct proc_status status;

	if (!procfs__read_status(tid, &status))
		return 0;
	record.parent_pid = status.parent;
	memcpy(record.comm, status.comm, sizeof(record.comm));
	return chunk_builder__add(builder, &record.head);
}

static int describe_target(struct chunk_builder *builder, pid_t pid, pid_vec *threads)
{
	int err = 0;

	procfs__list_threads(pid, threads);
	vec_for_each(tid, threads)
		err = err ?: describe_thread(builder, pid, *tid, true);
	return err;
}

int targets__describe(struct targets *targets, struct chunk_sink sink, bool others)
{
	struct chunk_builder builder;
	pid_vec ids = {};
	int err = 0;

	chunk_builder__init(&builder, sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	vec_for_each(root, &targets->roots)
		err = err ?: describe_target(&builder, root->pid, &ids);
	vec_for_each(pid, &targets->adopted)
		err = err ?: describe_target(&builder, *pid, &ids);
	if (others) {
		procfs__list_processes(&ids);
		vec_for_each(pid, &ids)
			if (!map__get(&targets->live, *pid))
				err = err ?: describe_thread(&builder, *pid, *pid, false);
	}
	err = err ?: chunk_builder__flush(&builder);
	chunk_builder__deinit(&builder);
	vec_free(&ids);
	return err;
}

void targets__follow(struct targets *targets, const struct record_task *record)
{
	if (record->flags & TASK_IS_LAST)
		map__remove(&targets->live, record->pid);
	else if (record->head.kind != RECORD_EXIT)
		map__put(&targets->live, record->pid, &is_live);
	if (record->head.kind == RECORD_EXEC && targets->to_scan.count < MAX_TO_SCAN)
		vec_push(&targets->to_scan, (pid_t)record->pid);
}

void targets__scan(struct targets *targets, struct probes *probes, size_t more)
{
	const struct map *live = &targets->live;

	for (size_t step = 0; more && step < live->capacity; step++) {
		const struct map_entry *entry =
			&live->entries[targets->scan_position++ % live->capacity];

		if (entry->value) {
			vec_push(&targets->to_scan, (pid_t)entry->key);
			more--;
		}
	}
	vec_for_each(pid, &targets->to_scan) {
		if (!map__get(live, *pid))
			continue;
		if (procfs__live_thread(*pid))
			probes__cover_process(probes, *pid);
		else
			map__remove(&targets->live, *pid); /* its exit may have been lost */
	}
	targets->to_scan.count = 0;
}

bool targets__have_live_root(struct targets *targets)
{
	while (targets->roots.count) {
		struct root *root = &targets->roots.items[targets->roots.count - 1];

		if (poll(&(struct pollfd){ .fd = root->pidfd, .events = POLLIN }, 1, 0) <= 0)
			return true;
		close(root->pidfd);
		targets->roots.count--;
	}
	return false;
}
