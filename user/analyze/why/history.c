// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/history.h"

/* In one cell. Further kinds keep only their reason. */
#define MAX_KINDS 32
#define MAX_CALLS ((1U << 23) - 1)

static bool is_alike(const struct slice *a, const struct slice *b)
{
	return a->reason == b->reason && a->task == b->task && a->thread == b->thread &&
	       a->request == b->request && a->by == b->by && a->detail == b->detail &&
	       a->cpu == b->cpu && a->first_cpu == b->first_cpu;
}

void history__add(history *slices, const struct slice *slice)
{
	struct slice *last = slices->count ? &slices->items[slices->count - 1] : NULL;

	if (slice__ns(slice) <= 0)
		return;
	if (slices->count && !last->ends_segment && !slice->calls &&
	    last->time.end == slice->time.start && slice__state(slice) != STATE_BLOCKED &&
	    is_alike(last, slice)) {
		last->time.end = slice->time.end;
		last->ends_segment = slice->ends_segment;
	} else {
		vec_push(slices, *slice);
	}
}

struct slice *history__before(const history *slices, s64 time)
{
	size_t count = vec_count_while(slice, slices, slice->time.start < time);

	return count ? &slices->items[count - 1] : NULL;
}

void history__forget_before(history *slices, s64 time)
{
	const struct slice *first = history__before(slices, time);

	if (!first)
		return;
	first += first->time.end <= time;
	slices->count -= first - slices->items;
	memmove(slices->items, first, slices->count * sizeof(*first));
	if (!slices->count)
		vec_free(slices);
}

/* Returns the index of the first slice from `time` on. */
static size_t cut_at(history *slices, s64 time, bool ends_segment)
{
	struct slice *before = history__before(slices, time);
	size_t first = before ? before - slices->items + 1 : 0;

	if (before && before->time.end > time) {
		vec_push(slices, (struct slice){});
		memmove(slices->items + first, slices->items + first - 1,
			(slices->count - first) * sizeof(*before));
		slices->items[first - 1].time.end = slices->items[first].time.start = time;
		slices->items[first - 1].ends_segment = ends_segment;
		slices->items[first].calls = 0;
	}
	return first;
}

void history__add_spin(history *slices, const struct slice *spin)
{
	for (size_t i = cut_at(slices, spin->time.start, false); i < slices->count; i++) {
		struct slice *slice = &slices->items[i];

		if (!reason__may_be_spin(slice->reason))
			continue;
		slice->reason = REASON_SPIN;
		slice->by = spin->by;
		slice->detail = spin->detail;
	}
}

void history__relabel(history *slices, s64 time, const struct slice *like)
{
	for (size_t i = cut_at(slices, time, true); i < slices->count; i++) {
		slices->items[i].task = like->task;
		slices->items[i].request = like->request;
		slices->items[i].is_taken_up = like->is_taken_up;
	}
}

/* Until the cell is written, a sum's `end` holds its length. */
static void add_to_cell(history *cell, struct slice slice)
{
	struct slice *sum = cell->items;

	while (sum < cell->items + cell->count && !is_alike(sum, &slice))
		sum++;
	if (sum < cell->items + cell->count) {
		sum->time.end += slice__ns(&slice);
		sum->calls = MIN((u32)sum->calls + slice.calls, MAX_CALLS);
	} else if (cell->count >= MAX_KINDS &&
		   (slice.task || slice.by || slice.detail || slice.request ||
		    slice.thread != cell->items->thread || slice.cpu != NO_SLICE_CPU)) {
		add_to_cell(cell,
			    (struct slice){ slice.time, cell->items->thread, .reason = slice.reason,
					    .first_cpu = NO_SLICE_CPU, .cpu = NO_SLICE_CPU });
	} else {
		slice.time = (struct interval){ 0, slice__ns(&slice) };
		vec_push(cell, slice);
	}
}

static void blur(history *slices, s64 step)
{
	history cell = {};
	size_t kept = 0;

	vec_reserve(&cell, MAX_KINDS);
	for (size_t next = 0; next < slices->count; cell.count = 0) {
		s64 start = slices->items[next].time.start, end;

		do {
			add_to_cell(&cell, slices->items[next]);
			end = slices->items[next++].time.end;
		} while (next < slices->count && slices->items[next].time.start == end &&
			 slices->items[next].time.end - start <= step);
		vec_for_each(sum, &cell) {
			sum->time = (struct interval){ start, start + sum->time.end };
			start = sum->time.end;
			slices->items[kept++] = *sum;
		}
	}
	slices->count = kept;
	vec_free(&cell);
}

void history__compact(history *slices, size_t count)
{
	s64 length;

	if (slices->count <= count)
		return;
	length = slices->items[slices->count - 1].time.end - slices->items[0].time.start;
	for (s64 step = length / (s64)count + 1; slices->count > count && step / 2 <= length;
	     step *= 2)
		blur(slices, step);
	slices->items = xreallocarray(slices->items, slices->count, sizeof(*slices->items));
	slices->capacity = slices->count;
}

void history__split(const history *slices, s64 state_ns[THREAD_STATES])
{
	vec_for_each(slice, slices)
		state_ns[slice__state(slice)] += slice__ns(slice);
}

void history__reverse(history *slices)
{
	for (size_t i = 0; i < slices->count / 2; i++) {
		struct slice slice = slices->items[i];

		slices->items[i] = slices->items[slices->count - 1 - i];
		slices->items[slices->count - 1 - i] = slice;
	}
}
