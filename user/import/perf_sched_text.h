/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Follows the scheduler through perf's two accounts of it: the kernel's tracepoints, and perf's own
 * PERF_RECORD_* lines. A recording may have both, and what both tell counts once.
 */
#pragma once

#include "import/perf_header.h"
#include "import/transcript.h"
#include "util/map.h"

/* Set `transcript`, and zero the rest. */
struct perf_sched_text {
	struct transcript *transcript;
	struct map places;   /* whether each thread is on a CPU */
	u64 switches;	     /* of the tracepoint */
	u64 missed_arrivals; /* threads that left a CPU twice in a row */
	u64 lost;
	u64 last_time;
	bool has_idle_switch;
	bool has_thread_switches; /* PERF_RECORD_SWITCH */
	bool has_cpu_switches;	  /* PERF_RECORD_SWITCH_CPU_WIDE */
	bool has_comm_records;
	bool lacks_cpus;
};

void perf_sched_text__deinit(struct perf_sched_text *sched);
/* Both change `text`, and return false if it is malformed. `text` follows "PERF_RECORD_". */
bool perf_sched_text__record(struct perf_sched_text *sched, const struct origin *origin,
			     char *text);
bool perf_sched_text__tracepoint(struct perf_sched_text *sched, const struct origin *origin,
				 const char *system, const char *name, char *text);
/* Counts, at the last event, the part of `total` that no PERF_RECORD_LOST has told of. */
void perf_sched_text__settle_loss(struct perf_sched_text *sched, u64 total);
/* Whether the text of a sched_switch says that the thread waits for more than a CPU. */
bool switch_text_blocks(const char *text);
/* The host fact `sched`. Warns, about `name`, of what the recording lacks. */
const char *perf_sched_text__scope(const struct perf_sched_text *sched,
				   const struct perf_header *header, const char *name);
