/* SPDX-License-Identifier: BSD-3-Clause */
/* Cuts each thread's time into stretches, and knows when the trace cannot tell. */
#pragma once

#include "timeline/model/nodes.h"

struct states *states__new(void);
void states__free(struct states *states);

/* Takes from the summary's host whose switches the trace has. */
void states__read_host(struct model *model);
void states__add_coverage(struct model *model, const struct record_coverage *record);
/* Scheduler events are missing from now on. They may have concerned any thread. */
void states__go_blind(struct model *model, s64 until);
bool states__are_known(const struct model *model, const struct thread_node *thread);
/* Tells observers of a state that the thread entered by no event that they have seen. */
void states__show_found(struct model *model, const struct thread *thread);
/* Cuts every stretch at the start of the range, and shows each thread's state. */
void states__begin_range(struct model *model);

/*
 * Ends the present stretch at `time`, as the caller has left it, and begins one for `reason`. It
 * returns the new one, to be filled in.
 */
struct stretch *states__enter(struct model *model, struct thread_node *node, enum reason reason,
			      s64 time);
/* Likewise, for a thread that is on a CPU. */
void states__run(struct model *model, struct thread_node *thread, s64 time);
/* The present stretch cannot have lasted, and when it ended is not known. */
void states__doubt(struct model *model, struct thread_node *thread);
void states__contradict(struct model *model, struct thread_node *thread, s64 time);
/* The thread begins or ends a wait for an ITT object. It spins, if it runs while that is held. */
void states__set_sync(struct model *model, struct thread_node *thread, const struct label *wait,
		      bool is_held);

/* A thread's own event proves that it was running. */
static inline void states__note_event(struct model *model, struct thread_node *thread, s64 time)
{
	if (unlikely(thread->thread.state == STATE_RUNNABLE ||
		     thread->thread.state == STATE_BLOCKED))
		states__contradict(model, thread, time);
	thread->last_event_time = time;
}
