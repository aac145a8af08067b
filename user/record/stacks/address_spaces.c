// SPDX-License-Identifier: BSD-3-Clause
#include "record/stacks/address_spaces.h"

/* Beyond either, what is known is dropped, and read again from /proc as it is needed. */
#define MAX_BYTES (32U << 20)
#define MAX_RANGES 8192

struct addition {
	struct address_spaces *spaces;
	struct address_space *space;
	u64 generation; /* of the inode, whose number is reused; 0 if unknown */
};

static void keep_range(struct address_spaces *spaces, struct address_space *space,
		       struct code_range range)
{
	range.mapping.path = xstrdup(range.mapping.path);
	spaces->bytes += sizeof(range) + strlen(range.mapping.path);
	vec_push(&space->ranges, range);
}

static void free_range(struct address_spaces *spaces, const struct code_range *range)
{
	spaces->bytes -= sizeof(*range) + strlen(range->mapping.path);
	free((void *)range->mapping.path);
}

static void free_space(struct address_spaces *spaces, struct address_space *space)
{
	if (!space)
		return;
	vec_for_each(range, &space->ranges)
		free_range(spaces, range);
	vec_free(&space->ranges);
	spaces->bytes -= sizeof(*space);
	free(space);
}

void address_spaces__clear(struct address_spaces *spaces)
{
	map_for_each(entry, &spaces->by_pid)
		free_space(spaces, entry->value);
	map__free(&spaces->by_pid);
}

static struct address_space *new_space(struct address_spaces *spaces, pid_t pid, pid_t parent)
{
	struct address_space *space = xmalloc(sizeof(*space));

	*space = (struct address_space){ .pid = pid,
					 .parent = parent,
					 .serial = ++spaces->last_serial };
	spaces->bytes += sizeof(*space);
	free_space(spaces, map__put(&spaces->by_pid, pid, space));
	return space;
}

static void add_mapping(void *context, const struct mapping *mapping)
{
	const struct addition *to = context;
	const u64 file[] = { mapping->device, mapping->inode, to->generation,
			     hash_bytes(mapping->path, strlen(mapping->path)) };
	size_t kept = 0;

	if (!mapping->is_executable || to->space->ranges.count >= MAX_RANGES)
		return;
	vec_for_each(old, &to->space->ranges) {
		if (old->mapping.start >= mapping->start && old->mapping.end <= mapping->end)
			free_range(to->spaces, old);
		else
			to->space->ranges.items[kept++] = *old;
	}
	to->space->ranges.count = kept;
	keep_range(to->spaces, to->space,
		   (struct code_range){ *mapping, hash_bytes(file, sizeof(file)) });
}

static void on_mmap(struct address_spaces *spaces, const struct perf_item *item)
{
	struct address_space *space = map__get(&spaces->by_pid, item->mmap.pid);
	const struct mapping mapping = {
		.start = item->mmap.start,
		.end = item->mmap.start + item->mmap.size,
		.offset = item->mmap.offset,
		.device = (u64)item->mmap.major << 32 | item->mmap.minor,
		.inode = item->mmap.inode,
		.is_executable = true,
		.path = item->path,
	};

	if (space && space->ranges.count >= MAX_RANGES)
		free_space(spaces, map__remove(&spaces->by_pid, item->mmap.pid));
	else if (space)
		add_mapping(&(struct addition){ spaces, space, item->mmap.generation }, &mapping);
}

static void on_fork(struct address_spaces *spaces, pid_t pid, pid_t parent_pid)
{
	const struct address_space *parent = map__get(&spaces->by_pid, parent_pid);
	struct address_space *child;

	if (!parent) {
		free_space(spaces, map__remove(&spaces->by_pid, pid));
		return;
	}
	child = new_space(spaces, pid, parent_pid);
	vec_for_each(range, &parent->ranges)
		keep_range(spaces, child, *range);
}

int address_spaces__follow(void *context, const struct perf_item *item)
{
	struct address_spaces *spaces = context;
	u32 type = item->header.type;

	if (type == PERF_RECORD_MMAP2) {
		on_mmap(spaces, item);
	} else if (type == PERF_RECORD_FORK && item->task.pid != item->task.parent_pid) {
		on_fork(spaces, (pid_t)item->task.pid, (pid_t)item->task.parent_pid);
	} else if (type == PERF_RECORD_COMM && item->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		const struct address_space *old = map__get(&spaces->by_pid, item->comm.pid);

		if (old)
			new_space(spaces, old->pid, old->parent);
	} else if (type == PERF_RECORD_EXIT && item->task.pid == item->task.tid) {
		free_space(spaces, map__remove(&spaces->by_pid, item->task.pid));
	}
	if (type == PERF_RECORD_LOST || spaces->bytes > MAX_BYTES)
		address_spaces__clear(spaces);
	return 0;
}

const struct address_space *address_spaces__find(struct address_spaces *spaces, pid_t pid,
						 pid_t tid)
{
	struct address_space *space = map__get(&spaces->by_pid, pid);

	if (space)
		return space;
	if (spaces->bytes > MAX_BYTES)
		address_spaces__clear(spaces);
	space = new_space(spaces, pid, 0);
	procfs__for_each_mapping(tid, add_mapping, &(struct addition){ spaces, space, 0 });
	return space;
}

const struct code_range *address_space__range_at(const struct address_space *space, u64 address)
{
	for (size_t i = space->ranges.count; i--;) {
		const struct code_range *range = &space->ranges.items[i];

		if (address >= range->mapping.start && address < range->mapping.end)
			return range;
	}
	return NULL;
}
