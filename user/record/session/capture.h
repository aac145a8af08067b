/* SPDX-License-Identifier: BSD-3-Clause */
/* A way to get at the targets' events. The session drives it, and keeps the time. */
#pragma once

#include "record/session/session.h"
#include "wire/counter.h"

/* A round ends with everything so far on disk. Its period bounds what a killed recorder loses. */
#define ROUND_PERIOD (100 * NS_PER_MS)

/* The first field of each kind of capture. */
struct capture {
	const struct capture_ops *ops;
	const struct session_options *options;
	struct targets *targets;
	struct chunk_sink sink;	      /* `attach` may put a sink of its own in front */
	enum sched_scope sched;	      /* what it can give of the scope that was asked for */
	int fd;			      /* from `attach` on: readable when `read` is due, or -1 */
	s64 warm_up;		      /* how long after `start` it may still miss events */
	s64 complete_until;	      /* when the round began; `end_round` may lower it */
	struct session_result result; /* the session adds the duration and the signal */
};

/* In the order of their first call. Only `free` follows a failure. */
struct capture_ops {
	int (*attach)(struct capture *capture);
	/* The trace has begun. */
	int (*start)(struct capture *capture);
	/* Whether a descendant of the targets is still being recorded. */
	bool (*has_children)(struct capture *capture);
	int (*read)(struct capture *capture);
	/* Writes every event so far. */
	int (*end_round)(struct capture *capture);
	/* Writes the last events, and tells when the trace ends. */
	int (*stop)(struct capture *capture, s64 *end);
	/* The end chunk has gone to the sink. May be NULL. */
	int (*deliver)(struct capture *capture);
	void (*free)(struct capture *capture);
};

/* With root: BPF drains the batches and follows the scheduler. */
int bpf_capture__new(const struct session_options *options, struct capture **capture);
/* Without: the collector writes to a folder, and perf tells of the command's switches. */
int folder_capture__new(struct capture **capture);

static inline s64 monotonic_now(void)
{
	return (s64)read_clock(CLOCK_MONOTONIC);
}
