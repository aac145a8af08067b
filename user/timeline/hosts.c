// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/internal.h"

void timeline__add_host(struct timeline *timeline, const char *fact)
{
	struct trace_summary *summary = &timeline->summary;
	struct merged_host host;
	char *rest;

	host.first_cpu = strtoul(fact, &rest, 10);
	host.cpus = strtoul(rest, &rest, 10);
	host.name = names__text(&timeline->names, rest + (*rest == ' '), NAME_MAX_LENGTH);
	/* The facts are read again after the definitions. */
	if (!timeline->has_definitions && summary->host_count < MAX_HOSTS)
		summary->hosts[summary->host_count++] = host;
}

const char *timeline__name_on_host(struct timeline *timeline, const char *name, u32 pid)
{
	const struct merged_host *host = host_of_id(&timeline->summary, pid);

	return host && pid ? names__format(&timeline->names, "%s@%s", name, host->name) : name;
}

void coverage__add(struct coverage *coverage, const struct record_coverage *record)
{
	s64 time = time_from_wire(record->until), *until;

	if (record->host >= MAX_HOSTS)
		return;
	if (record->head.tid)
		until = map__get_or_make(&coverage->threads, record->head.tid, sizeof(*until));
	else if (record->pid)
		until = map__get_or_make(&coverage->processes, record->pid, sizeof(*until));
	else
		until = &coverage->hosts[record->host];
	*until = MAX(*until, time);
}

static bool lasts_beyond(const s64 *until, s64 time)
{
	return until && time < *until;
}

bool coverage__has(const struct coverage *coverage, const struct thread *thread, s64 time)
{
	u32 host = thread->tid / IDS_PER_HOST;

	return (host < MAX_HOSTS && time < coverage->hosts[host]) ||
	       lasts_beyond(map__get(&coverage->processes, thread->process->pid), time) ||
	       lasts_beyond(map__get(&coverage->threads, thread->tid), time);
}

void coverage__deinit(struct coverage *coverage)
{
	map__free_values(&coverage->processes);
	map__free_values(&coverage->threads);
}
