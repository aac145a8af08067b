// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/waits.h"

#define MAX_KINDS 32

/* Boyer and Moore's vote, with weights. */
static void vote(struct wait_sum *sum, const struct wait_sum *wait)
{
	if (sum->object == wait->object) {
		sum->object_lead_ns += wait->object_lead_ns;
	} else if (sum->object_lead_ns >= wait->object_lead_ns) {
		sum->object_lead_ns -= wait->object_lead_ns;
	} else {
		sum->object = wait->object;
		sum->object_lead_ns = wait->object_lead_ns - sum->object_lead_ns;
	}
}

void wait_sums__add(wait_sums *sums, const struct wait_sum *wait)
{
	struct wait_sum *smallest = sums->items;

	vec_for_each(sum, sums) {
		if (sum->reason == wait->reason && sum->by == wait->by &&
		    sum->syscall == wait->syscall) {
			sum->ns += wait->ns;
			vote(sum, wait);
			return;
		}
		if (sum->ns < smallest->ns)
			smallest = sum;
	}
	if (sums->count < MAX_KINDS)
		vec_push(sums, *wait);
	else
		*smallest = *wait;
}

static int compare_sums(const void *left, const void *right)
{
	const struct wait_sum *a = left, *b = right;

	if (a->ns != b->ns)
		return COMPARE(b->ns, a->ns);
	if (a->reason != b->reason)
		return COMPARE(a->reason, b->reason);
	return strcmp(a->by ?: "", b->by ?: "");
}

void wait_sums__sort(wait_sums *sums)
{
	vec_sort(sums, compare_sums);
}
