/* SPDX-License-Identifier: BSD-3-Clause */
/* The writers of whole traces, one file each. */
#pragma once

#include "timeline/timeline.h"
#include "util/output.h"

/* Plays the trace into `out`, and leaves that open. Returns 0 or a negative errno. */
typedef int export_fn(struct timeline *timeline, struct trace_reader *reader, struct output *out);

export_fn export_dump_text;
export_fn export_dump_json;
export_fn export_perfetto;
export_fn export_chrome;
export_fn export_systrace;
export_fn export_sqlite;
export_fn export_dot;

/* For switches that an export makes up. No thread of an application is ever parked. */
#define SWITCH_UNSEEN SWITCH_PARKED
#define DEFAULT_PRIO 120

/* The thread to name as the cause of a wake-up. One that was only interrupted is not it. */
static inline const struct thread *sched_event__waker(const struct sched_event *wake)
{
	bool by_interrupt = wake->context == WAKE_BY_SOFTIRQ || wake->context == WAKE_BY_HARDIRQ;

	return by_interrupt || !wake->other || !wake->other->tid ? NULL : wake->other;
}
