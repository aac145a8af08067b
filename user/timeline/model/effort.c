// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/effort.h"

#include "timeline/model/totals.h"

/* Bounds the search for one that leaves. Further ones never take the lead. */
#define MAX_WORKERS 64

struct effort {
	VEC(struct thread_node *) workers; /* the first leads */
	struct reading sum;		   /* up to `since` */
	struct reading reading;		   /* of the leader, at `since` */
	s64 since;
	bool was_resumed;
};

/* Between a descendant's end and the next one's start, nothing tells what a task waits for. */
static enum reason reason_for_gap(const struct effort *effort)
{
	return effort->was_resumed ? REASON_SUSPENDED : REASON_UNKNOWN;
}

static void enter(struct span_node *task, struct thread_node *thread, const struct segment *segment)
{
	struct effort *effort = task->effort;
	s64 time, ready;

	if (!effort)
		effort = task->effort =
			xmemdup(&(struct effort){ .since = task->span.start }, sizeof(*effort));
	if (effort->workers.count < MAX_WORKERS)
		vec_push(&effort->workers, thread);
	if (effort->workers.count > 1)
		return;
	time = MAX(segment->start, effort->since);
	ready = segment->ready ? CLAMP(segment->ready, effort->since, time) : time;
	effort->was_resumed |= segment->is_resumed;
	effort->sum.ns[reason_for_gap(effort)] += ready - effort->since;
	effort->sum.ns[REASON_QUEUED] += time - ready;
	effort->since = time;
	totals__read(thread, time, &effort->reading);
}

void effort__enter(struct span_node *owner, struct thread_node *thread,
		   const struct segment *segment)
{
	for (; owner; owner = owner->owner)
		if (!owner->has_ended)
			enter(owner, thread, segment);
}

static void leave(struct effort *effort, struct thread_node *thread, s64 time)
{
	struct thread_node **workers = effort->workers.items;
	size_t place = 0;

	while (place < effort->workers.count && workers[place] != thread)
		place++;
	if (place == effort->workers.count)
		return;
	workers[place] = workers[--effort->workers.count];
	if (place)
		return;
	effort->since = MAX(time, effort->since);
	totals__add_since(thread, &effort->reading, effort->since, &effort->sum);
	if (effort->workers.count)
		totals__read(workers[0], effort->since, &effort->reading);
}

void effort__leave(struct span_node *owner, struct thread_node *thread, s64 time)
{
	for (; owner; owner = owner->owner)
		if (!owner->has_ended && owner->effort)
			leave(owner->effort, thread, time);
}

void effort__split(const struct span_node *task, s64 end, struct reading *split)
{
	const struct effort *effort = task->effort;

	*split = effort->sum;
	if (effort->workers.count)
		totals__add_since(effort->workers.items[0], &effort->reading, end, split);
	else
		split->ns[reason_for_gap(effort)] += end - effort->since;
}

void effort__restart(struct span_node *task)
{
	struct effort *effort = task->effort;

	effort->sum = (struct reading){};
	effort->since = task->span.start;
	if (effort->workers.count)
		totals__read(effort->workers.items[0], effort->since, &effort->reading);
}

void effort__free(struct effort *effort)
{
	if (effort)
		vec_free(&effort->workers);
	free(effort);
}
