// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/identities.h"

#include "timeline/internal.h"

/* Bounds the search among those of one pid. */
#define MAX_CANDIDATES 4096

void identities__deinit(struct map *identities)
{
	map_for_each(entry, identities) {
		for (struct identity *identity = entry->value, *next; identity; identity = next) {
			next = identity->next;
			free(identity);
		}
	}
	map__free(identities);
}

void timeline__define_identity(struct timeline *timeline, const struct record_identity *record)
{
	size_t length = strnlen(record->cgroup, record__size(&record->head) - sizeof(*record));
	struct identity *identity = xcalloc(1, sizeof(*identity) + length + 1);

	identity->outer_pid = record->outer_pid;
	identity->inner_pid = record->inner_pid;
	identity->pid_namespace = record->pid_namespace;
	identity->cgroup_id = record->cgroup_id;
	identity->time = time_from_wire(record->head.time);
	memcpy(identity->cgroup, record->cgroup, length);
	identity->next = map__put(&timeline->identities, record->pid, identity);
}

const struct identity *timeline__identity(const struct timeline *timeline,
					  const struct process *process)
{
	const struct process_node *node = container_of(process, struct process_node, process);
	const struct identity *identity = map__get(&timeline->identities, process->pid);
	const struct identity *best = NULL;

	for (int i = 0; identity && i < MAX_CANDIDATES; i++, identity = identity->next)
		if (identity->time >= node->forked_at &&
		    (!node->ended_at || identity->time <= node->ended_at) &&
		    (!best || identity->time > best->time))
			best = identity;
	return best;
}
