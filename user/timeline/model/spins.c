// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/spins.h"

#include "timeline/model/states.h"

/* For the stretches that ended within the spin, as when the thread lost its CPU meanwhile. */
static void revise_totals(struct totals *totals, s64 start, s64 end)
{
	for (size_t i = totals->past.count; i-- && end > start; end = totals->past.items[i].start) {
		struct past_stretch *past = &totals->past.items[i];
		struct past_stretch spin = { MAX(past->start, start), REASON_SPIN };

		if (!reason__may_be_spin(past->reason))
			continue;
		totals->sums.ns[past->reason] -= end - spin.start;
		totals->sums.ns[REASON_SPIN] += end - spin.start;
		if (past->start == spin.start) {
			*past = spin;
			continue;
		}
		vec_push(&totals->past, spin);
		past = &totals->past.items[i + 1];
		memmove(past + 1, past, (totals->past.count - i - 2) * sizeof(*past));
		*past = spin;
	}
}

void spins__add(struct model *model, struct thread_node *thread, struct stretch *spin)
{
	struct stretch *present = &thread->thread.stretch;

	/* A thread that began or ended a task was not spinning. */
	spin->start = MAX(spin->start, thread->thread.segment.start);
	if (present->state != STATE_RUNNING || spin->start >= spin->end)
		return;
	if (spin->start < present->start) {
		revise_totals(&thread->totals, spin->start, present->start);
		if (model->is_in_range)
			notify(&model->observers, spin, spin);
	}
	states__enter(model, thread, REASON_SPIN, spin->start);
	present->waker = spin->waker;
	present->sync = spin->sync;
	states__run(model, thread, spin->end);
	present->sync = NULL;
}
