// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/usage.h"

#define MAX_ENTRIES 65536
/* A rival has sent at least one in so many of the disk's bytes, and at least this many. */
#define RIVAL_SHARE 5
#define RIVAL_BYTES (1 << 20)
#define LEAST_CALLS 4 /* ticks that must speak for one call, or for many */
#define MAX_BYTES (UINT64_C(1) << 40)

void usage_log__add(struct usage_log *log, const struct usage *usage)
{
	/* What a disk was asked to do a moment ago may still be in its queue. */
	if (usage->time < window__start(log->window) - (usage->kind == USAGE_DISK ? NS_PER_S : 0))
		return;
	if (log->entries.count == MAX_ENTRIES) {
		log->entries.count /= 2;
		memcpy(log->entries.items, log->entries.items + log->entries.count,
		       log->entries.count * sizeof(*usage));
		log->whole_since = log->entries.items->time;
	}
	vec_push(&log->entries, *usage);
}

/* From the latest back. */
#define for_each_usage(each, log, since)                                               \
	for (const struct usage *(each) = (log)->entries.items + (log)->entries.count; \
	     (each) != (log)->entries.items && (--(each))->time >= (since);)

static u64 sum(const struct usage_log *log, enum usage_kind kind, const struct thread *thread,
	       struct interval time)
{
	u64 amount = 0;

	for_each_usage(each, log, time.start) if (each->kind == kind && each->thread == thread &&
						  each->time <= time.end) amount += each->amount;
	return amount;
}

static bool is_in_chain(const struct cause *cause, const struct thread *thread)
{
	for (; cause; cause = cause__largest_part(cause))
		if (cause->thread == thread || cause->by == thread)
			return true;
	return false;
}

static void find_rivals(const struct usage_log *log, const struct cause *chain, struct cause *cause)
{
	s64 since = cause->hull.start - interval__ns(cause->longest);
	const struct usage *own = NULL;
	struct time_tally bytes = {};

	for_each_usage(each, log, since) if (!own && each->kind == USAGE_DISK &&
					     each->time <= cause->hull.end &&
					     is_in_chain(cause, each->thread)) own = each;
	for_each_usage(each, log, since) if (own && each->kind == USAGE_DISK &&
					     each->time <= cause->hull.end &&
					     each->device == own->device)
		time_tally__add(&bytes, each->thread, (s64)MIN(each->amount, MAX_BYTES));
	vec_for_each(share, &bytes.shares)
		if (share->ns >= MAX(bytes.total / RIVAL_SHARE, RIVAL_BYTES) &&
		    !is_in_chain(chain, share->key))
			vec_push(&cause->rivals, (struct rival){ share->key, share->ns });
	time_tally__free(&bytes);
}

static void count_faults_and_calls(const struct usage_log *log, struct cause *cause)
{
	s64 period = timeline__summary(window__timeline(log->window))->tick_ns;
	/* A sampled stretch begins with a tick, which counts what came before it. */
	const struct interval time = { cause->hull.start, cause->hull.end + period / 2 };
	u64 same, others;

	if (cause->reason == REASON_FAULT)
		cause->faults = sum(log, USAGE_FAULTS, cause->thread, time);
	if (cause->reason != REASON_SYSCALL)
		return;
	same = sum(log, USAGE_SAME_CALL, cause->thread, cause->hull);
	others = sum(log, USAGE_NEW_CALL, cause->thread, cause->hull);
	/* Calls from a loop can look alike, but then some ticks fall between them. */
	if (others >= LEAST_CALLS)
		cause->call_pattern = MANY_CALLS;
	else if (others <= 1 && same >= LEAST_CALLS)
		cause->call_pattern = ONE_CALL;
}

static void describe(const struct usage_log *log, const struct cause *chain, struct cause *link)
{
	if (link->reason == REASON_DISK)
		find_rivals(log, chain, link);
	if (link->hull.start >= log->whole_since)
		count_faults_and_calls(log, link);
	vec_for_each(part, &link->parts)
		describe(log, part == link->parts.items ? chain : *part, *part);
}

void usage_log__describe(const struct usage_log *log, struct cause *chain)
{
	if (log->entries.count)
		describe(log, chain, chain);
}
