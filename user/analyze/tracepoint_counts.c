// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/tracepoint_counts.h"

#define MAX_KINDS 256

void tracepoint_counts__add(struct tracepoint_counts *counts, const struct tracepoint_event *event)
{
	size_t i = 0;

	while (i < counts->kinds.count && counts->kinds.items[i].label != event->label)
		i++;
	if (i == MAX_KINDS) {
		counts->others++;
		return;
	}
	if (i == counts->kinds.count)
		vec_push(&counts->kinds, (struct tracepoint_count){ .label = event->label });
	if (event->thread->index == counts->thread_index)
		counts->kinds.items[i].own++;
	else
		counts->kinds.items[i].elsewhere++;
}

static int compare_counts(const void *left, const void *right)
{
	const struct tracepoint_count *a = left, *b = right;

	return COMPARE(b->own, a->own) ?: COMPARE(b->elsewhere, a->elsewhere)
					       ?: COMPARE(a->label->index, b->label->index);
}

void tracepoint_counts__sort(struct tracepoint_counts *counts)
{
	vec_sort(&counts->kinds, compare_counts);
}
