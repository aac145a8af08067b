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
export_fn export_pprof;

/* How much of a span that has ended went to one reason. */
static inline s64 span__reason_ns(const struct span *span, enum reason reason)
{
	if (span->reason_ns)
		return span->reason_ns[reason];
	return reason == span->reason ? span->end - span->start : 0;
}

/* For switches that an export makes up. No thread of an application is ever parked. */
#define SWITCH_UNSEEN SWITCH_PARKED
#define DEFAULT_PRIO 120
