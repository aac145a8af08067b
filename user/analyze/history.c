// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/history.h"

static bool goes_on(const struct stretch *last, const struct stretch *next)
{
	return last->end == next->start && last->state == next->state && last->task == next->task &&
	       last->sync == next->sync && last->other == next->other &&
	       last->stack == next->stack && last->cpu == next->cpu &&
	       last->next_cpu == next->next_cpu && last->switch_state == next->switch_state &&
	       last->is_open == next->is_open;
}

void history__add(struct history *history, const struct stretch *stretch)
{
	size_t count = history->stretches.count;

	if (stretch->end <= stretch->start)
		return;
	if (count && goes_on(&history->stretches.items[count - 1], stretch))
		history->stretches.items[count - 1].end = stretch->end;
	else
		vec_push(&history->stretches, *stretch);
}

void history__thin(struct history *history, size_t count)
{
	struct history thin = {};
	s64 origin, end, step;

	if (history->stretches.count <= count)
		return;
	origin = history->stretches.items[0].start;
	end = history->stretches.items[history->stretches.count - 1].end;
	step = (end - origin) / (s64)count + 1;
	vec_for_each(old, &history->stretches) {
		struct stretch stretch = *old;

		stretch.start = origin + (old->start - origin + step / 2) / step * step;
		stretch.end = origin + (old->end - origin + step / 2) / step * step;
		stretch.end = old->end == end ? end : MIN(stretch.end, end);
		history__add(&thin, &stretch);
	}
	vec_free(&history->stretches);
	*history = thin;
}

struct history_cursor history__find(const struct history *history, struct interval within)
{
	const struct stretch *items = history->stretches.items;
	size_t low = 0, high = history->stretches.count;

	if (!high || within.end <= within.start)
		return (struct history_cursor){};
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (items[middle].end <= within.start)
			low = middle + 1;
		else
			high = middle;
	}
	return (struct history_cursor){ .next = items + low,
					.end = items + history->stretches.count,
					.within = within };
}

bool history_cursor__next(struct history_cursor *cursor)
{
	if (cursor->next == cursor->end || cursor->next->start >= cursor->within.end)
		return false;
	cursor->stretch = *cursor->next++;
	cursor->stretch.start = MAX(cursor->stretch.start, cursor->within.start);
	cursor->stretch.end = MIN(cursor->stretch.end, cursor->within.end);
	return true;
}

void history__split(const struct history *history, struct interval within,
		    s64 state_ns[THREAD_STATES])
{
	history_for_each(at, history, within)
		state_ns[at.stretch.state] += stretch__ns(&at.stretch);
}
