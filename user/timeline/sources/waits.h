/* SPDX-License-Identifier: BSD-3-Clause */
/* Decides what a sleep was for, from how it began, what it was on and how it ended. */
#pragma once

#include "timeline/model/nodes.h"

/* As far as the switch_state tells. */
enum reason reason_while_asleep(u32 switch_state);
/* The thread behind a wake-up, or NULL. `current` had the CPU. */
const struct thread *find_waker(struct model *model, const struct record_wake *wake,
				const struct thread *current);
/* Sets the reason and the waker of the stretch that this wake-up ends. */
void explain_wake(struct model *model, struct thread_node *woken, const struct record_wake *wake,
		  const struct thread *current, const struct thread *waker);
