/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Makes one series of each thread's probed calls. Each recorder counts them for itself, and a
 * reader takes a jump in the count for lost events.
 */
#pragma once

#include "merge/internal.h"

struct calls {
	struct map threads;
};

/* Records must come by time. Renumbers one that is new; returns false for a copy. */
bool calls__admit(struct calls *calls, const struct input *input, struct record_call *record);
void calls__deinit(struct calls *calls);
