// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/coverage.h"

#include "timeline/model/clock.h"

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
