// SPDX-License-Identifier: BSD-3-Clause
#include "record/bpf/identities.h"

#include "record/bpf/ring_map.h"
#include "util/log.h"

struct identities {
	struct tracer *tracer;
	struct ring_map ring;
	VEC(u64) unwritten; /* records */
};

static bool take_identity(void *context, const void *data)
{
	struct identities *identities = context;
	const struct raw_identity *raw = data;
	size_t length = MIN(raw->path_length, sizeof(raw->path));
	size_t words = (sizeof(struct record_identity) + length) / 8 + 1;
	struct record_identity *record = xcalloc(words, 8);

	*record = (struct record_identity){ .head = { RECORD_IDENTITY, words, raw->pid, raw->time },
					    .pid = raw->pid,
					    .outer_pid = raw->outer_pid,
					    .inner_pid = raw->inner_pid,
					    .pid_namespace = raw->pid_namespace,
					    .cgroup_id = raw->cgroup_id };
	memcpy(record->cgroup, length ? raw->path : "/", length ?: 1);
	vec_append(&identities->unwritten, record, words);
	free(record);
	return true;
}

int identities__new(struct tracer *tracer, struct identities **result)
{
	struct identities *identities = *result = xcalloc(1, sizeof(*identities));
	int err = ring_map__init(&identities->ring, tracer__identity_ring(tracer));

	identities->tracer = tracer;
	return err ? fail(-err, "cannot read the ring of processes: %s", strerror(-err)) : 0;
}

void identities__free(struct identities *identities)
{
	if (!identities)
		return;
	ring_map__deinit(&identities->ring);
	vec_free(&identities->unwritten);
	free(identities);
}

int identities__take_census(struct identities *identities, struct targets *targets)
{
	int fd = tracer__open_census(identities->tracer), err = 0;
	struct raw_identity raw;
	size_t filled = 0;
	ssize_t size;

	if (fd < 0)
		return fd;
	while (!err && (size = read(fd, (char *)&raw + filled, sizeof(raw) - filled))) {
		/* The kernel takes a breath after a million threads. */
		if (size < 0 && errno != EAGAIN && errno != EINTR)
			err = fail(errno, "cannot list the processes: %s", strerror(errno));
		filled += MAX(size, 0);
		if (filled < sizeof(raw))
			continue;
		take_identity(identities, &raw);
		targets__add_adopted(targets, (pid_t)raw.pid);
		filled = 0;
	}
	close(fd);
	return err;
}

int identities__write(struct identities *identities, struct chunk_sink sink, pid_vec *pids)
{
	struct chunk_builder builder;
	struct record_cursor cursor;
	const struct record *record;
	int err = 0;

	ring_map__read(&identities->ring, take_identity, identities);
	if (!identities->unwritten.count)
		return 0;
	cursor.at = identities->unwritten.items;
	cursor.end = cursor.at + identities->unwritten.count;
	chunk_builder__init(&builder, sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	while (!err && (record = record_cursor__next(&cursor))) {
		err = chunk_builder__add(&builder, record);
		if (pids)
			vec_push(pids, (pid_t)((const struct record_identity *)record)->pid);
	}
	err = err ?: chunk_builder__flush(&builder);
	chunk_builder__deinit(&builder);
	identities->unwritten.count = 0;
	return err;
}
