// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/totals.h"

#define MAX_PAST_STRETCHES 1024

static void remember(struct totals *totals, const struct stretch *stretch)
{
	if (totals->past.count >= MAX_PAST_STRETCHES) {
		totals->past.count /= 2;
		memmove(totals->past.items, totals->past.items + totals->past.count,
			totals->past.count * sizeof(*totals->past.items));
	}
	vec_push(&totals->past, (struct past_stretch){ stretch->start, stretch->reason });
}

void totals__add_stretch(struct thread_node *thread)
{
	const struct stretch *stretch = &thread->thread.stretch;

	/* Most tasks end in the stretch in which they began. The others need a reading now. */
	for (struct span_node *task = thread->own_stack.top; task && !task->reading;
	     task = task->next)
		task->reading = totals__new_reading(thread, task->span.start);
	if (stretch->end == stretch->start)
		return;
	if (thread->process->process.is_target || thread->last_event_time)
		remember(&thread->totals, stretch);
	else
		thread->totals.past.count = 0;
	thread->totals.sums.ns[stretch->reason] += stretch->end - stretch->start;
}

void totals__read(const struct thread_node *thread, s64 time, struct reading *reading)
{
	const struct totals *totals = &thread->totals;
	s64 reached = thread->thread.stretch.start;

	*reading = totals->sums;
	if (likely(time >= reached)) {
		reading->ns[thread->thread.stretch.reason] += time - reached;
		reading->open_since = reached;
		reading->open_ns = thread->thread.state == STATE_RUNNING ? 0 : time - reached;
		reading->open_reason = thread->thread.stretch.reason;
		return;
	}
	for (size_t i = totals->past.count; i-- && reached > time;) {
		s64 start = MAX(totals->past.items[i].start, time);

		reading->ns[totals->past.items[i].reason] -= reached - start;
		reached = start;
	}
	reading->ns[REASON_UNKNOWN] -= reached - time;
}

static enum reason final_reason(const struct thread_node *thread, const struct reading *reading)
{
	const struct totals *totals = &thread->totals;

	for (size_t i = totals->past.count;
	     i-- && totals->past.items[i].start >= reading->open_since;)
		if (totals->past.items[i].start == reading->open_since)
			return totals->past.items[i].reason;
	return thread->thread.stretch.start == reading->open_since ? thread->thread.stretch.reason
								   : reading->open_reason;
}

void totals__add_since(const struct thread_node *thread, const struct reading *earlier, s64 time,
		       struct reading *sum)
{
	struct reading later;

	totals__read(thread, time, &later);
	for (int reason = 0; reason < REASONS; reason++)
		sum->ns[reason] += later.ns[reason] - earlier->ns[reason];
	if (earlier->open_ns) {
		sum->ns[earlier->open_reason] += earlier->open_ns;
		sum->ns[final_reason(thread, earlier)] -= earlier->open_ns;
	}
}

struct reading *totals__new_reading(const struct thread_node *thread, s64 time)
{
	struct reading *reading = xmalloc(sizeof(*reading));

	totals__read(thread, time, reading);
	return reading;
}
