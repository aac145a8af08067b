// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/baseline.h"

#include "analyze/why/leads.h"

static const void *subject_of(const struct cause *cause)
{
	if (reason__state(cause->reason) == STATE_RUNNING)
		return cause->task;
	if (cause->reason == REASON_TIMER || cause->reason == REASON_NETWORK)
		return cause->wait.name;
	return cause->reason == REASON_QUEUED ? NULL : cause->by;
}

/* Threads count by the kind of their name here, since any of a pool may take a turn. */
static const void *way_to(const struct cause *link, const void *way_before)
{
	const u64 steps[] = { (uintptr_t)way_before, link->reason,
			      reason__is_own_running(link->reason) ? (uintptr_t)link->task
			      : link->by			   ? kin_of_name(link->by->name)
								   : 0 };

	return (const void *)(uintptr_t)hash_bytes(steps, sizeof(steps));
}

static void add_parts(struct baseline *baseline, const struct cause *link, const void *way)
{
	vec_for_each(part, &link->parts) {
		const void *further = way_to(*part, way);

		time_tally__add(&baseline->parts, further, (*part)->total_ns);
		add_parts(baseline, *part, further);
	}
}

void baseline__add(struct baseline *baseline, const cause_vec *causes,
		   const struct time_tally *calls)
{
	baseline->examples++;
	vec_for_each(share, &calls->shares)
		time_tally__add(&baseline->calls, share->key, share->ns);
	vec_for_each(cause, causes) {
		time_tally__add(&baseline->by_reason[cause->reason], subject_of(cause),
				cause->total_ns);
		add_parts(baseline, cause, way_to(cause, NULL));
		vec_for_each(share, &cause->functions.shares)
			time_tally__add(&baseline->functions, share->key, share->ns);
	}
}

/* Takes what is typical of `key`, and not taken yet, off `ns`. */
static void take_off(const struct time_tally *sums, u32 examples, struct time_tally *taken,
		     const void *key, s64 *ns)
{
	s64 part = MIN(time_tally__get(sums, key) / examples - time_tally__get(taken, key), *ns);

	time_tally__add(taken, key, part);
	*ns -= part;
}

static void subtract_parts(const struct baseline *baseline, struct cause *link, const void *way)
{
	struct time_tally taken = {};

	vec_for_each(part, &link->parts) {
		const void *further = way_to(*part, way);

		take_off(&baseline->parts, baseline->examples, &taken, further, &(*part)->ns);
		subtract_parts(baseline, *part, further);
	}
	time_tally__free(&taken);
}

static void subtract_reason(const struct baseline *baseline, enum reason reason, cause_vec *causes)
{
	const struct time_tally *sums = &baseline->by_reason[reason];
	struct time_tally taken = {};
	s64 left = 0, unmatched;

	vec_for_each(cause, causes) {
		if (cause->reason != reason)
			continue;
		take_off(sums, baseline->examples, &taken, subject_of(cause), &cause->ns);
		left += cause->ns;
	}
	/* The same wait for another thread is no news. Other work is. */
	unmatched = reason == REASON_WORK
			    ? 0
			    : MIN(sums->total / baseline->examples - taken.total, left);
	vec_for_each(cause, causes)
		if (cause->reason == reason && unmatched > 0)
			cause->ns -= (s64)((double)unmatched / (double)left * (double)cause->ns);
	time_tally__free(&taken);
}

static void compare_calls(const struct baseline *baseline, struct cause *cause,
			  const struct time_tally *calls)
{
	u64 own = time_tally__get(calls, cause->task);
	u64 typical = (time_tally__get(&baseline->calls, cause->task) + baseline->examples / 2) /
		      baseline->examples;

	if (cause->task && own >= typical + 2 && own >= typical * 3 / 2) {
		cause->calls = own;
		cause->typical_calls = typical;
	}
}

void baseline__subtract(const struct baseline *baseline, cause_vec *causes,
			const struct time_tally *calls)
{
	struct time_tally taken = {};

	if (!baseline->examples)
		return;
	for (int reason = 0; reason < REASONS; reason++)
		subtract_reason(baseline, reason, causes);
	causes__sort(causes);
	vec_for_each(cause, causes) {
		compare_calls(baseline, cause, calls);
		/* Where nothing was taken off a wait, it is all news. */
		if (cause->ns < cause->total_ns)
			subtract_parts(baseline, cause, way_to(cause, NULL));
	}
	vec_for_each(cause, causes)
		vec_for_each(share, &cause->functions.shares)
			take_off(&baseline->functions, baseline->examples, &taken, share->key,
				 &share->ns);
	time_tally__free(&taken);
}

void baseline__free(struct baseline *baseline)
{
	for (int reason = 0; reason < REASONS; reason++)
		time_tally__free(&baseline->by_reason[reason]);
	time_tally__free(&baseline->parts);
	time_tally__free(&baseline->functions);
	time_tally__free(&baseline->calls);
}
