// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/baseline.h"

static const void *subject_of(const struct cause *cause)
{
	if (cause->reason == REASON_WORK)
		return cause->task;
	return cause->by ? cause->by->name : NULL;
}

void baseline__add(struct baseline *baseline, const cause_vec *causes)
{
	baseline->examples++;
	vec_for_each(cause, causes) {
		time_tally__add(&baseline->by_reason[cause->reason], subject_of(cause),
				cause->total_ns);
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

void baseline__subtract(const struct baseline *baseline, cause_vec *causes)
{
	struct time_tally taken = {};

	if (!baseline->examples)
		return;
	for (int reason = 0; reason < REASONS; reason++)
		subtract_reason(baseline, reason, causes);
	causes__sort(causes);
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
	time_tally__free(&baseline->functions);
}
