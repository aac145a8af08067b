// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/identities.h"

#include "store/records.h"
#include "util/map.h"

/* Bounds the search among those of one pid. */
#define MAX_CANDIDATES 4096

struct identity_node {
	struct identity identity;
	s64 time;
	struct identity_node *next; /* of the same pid, and read earlier */
	char cgroup[];
};

struct identity_table {
	struct map by_pid;
};

struct identity_table *identity_table__new(void)
{
	return xcalloc(1, sizeof(struct identity_table));
}

void identity_table__free(struct identity_table *identities)
{
	map_for_each(entry, &identities->by_pid) {
		for (struct identity_node *node = entry->value, *next; node; node = next) {
			next = node->next;
			free(node);
		}
	}
	map__free(&identities->by_pid);
	free(identities);
}

void identity_table__define(struct identity_table *identities, const struct record_identity *record)
{
	size_t length = strnlen(record->cgroup, record__size(&record->head) - sizeof(*record));
	struct identity_node *node = xcalloc(1, sizeof(*node) + length + 1);

	node->identity =
		(struct identity){ record->outer_pid, record->inner_pid, record->pid_namespace,
				   record->cgroup_id, node->cgroup };
	node->time = time_from_wire(record->head.time);
	memcpy(node->cgroup, record->cgroup, length);
	node->next = map__put(&identities->by_pid, record->pid, node);
}

const struct identity *identity_table__find(const struct identity_table *identities,
					    const struct process_node *process)
{
	const struct identity_node *node = map__get(&identities->by_pid, process->process.pid);
	const struct identity_node *best = NULL;

	for (int i = 0; node && i < MAX_CANDIDATES; i++, node = node->next)
		if (node->time >= process->forked_at &&
		    (!process->ended_at || node->time <= process->ended_at) &&
		    (!best || node->time > best->time))
			best = node;
	return best ? &best->identity : NULL;
}
