/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How long a thread has spent on each reason. A span's split is the difference between two readings
 * of the totals, so a switch costs the same however many spans are open.
 */
#pragma once

#include "timeline/model/nodes.h"

/* Adds the present stretch, which has been given its end. */
void totals__add_stretch(struct thread_node *thread);
/* Before the stretches that are remembered, time is unknown. */
void totals__read(const struct thread_node *thread, s64 time, struct reading *reading);
/* Adds to `sum` what has come between an earlier reading and `time`. */
void totals__add_since(const struct thread_node *thread, const struct reading *earlier, s64 time,
		       struct reading *sum);
struct reading *totals__new_reading(const struct thread_node *thread, s64 time);
