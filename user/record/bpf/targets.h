/* SPDX-License-Identifier: BSD-3-Clause */
/* The processes that are recorded, as far as the recorder must know them. BPF has the last word. */
#pragma once

#include <poll.h>

#include "record/host/procfs.h"
#include "record/probes/probes.h"
#include "store/builder.h"

/* All zero is an empty set. */
struct targets {
	/* Those that were there at the start, until they end. */
	VEC(struct root {
		pid_t pid;
		int pidfd;
	})
	roots;
	pid_vec adopted; /* the others that were there at the start */
	struct map live; /* by pid: roots and children, for the search for collectors */
	pid_vec to_scan; /* which have a new program */
	size_t scan_position;
};

void targets__deinit(struct targets *targets);

/* Holds on to a process, so that its pid cannot come to mean another. */
int targets__add(struct targets *targets, pid_t pid);
/* Notes a process that BPF has marked. */
void targets__add_adopted(struct targets *targets, pid_t pid);
/* Marks the roots in BPF, and with `descendants` all that descend from them at present. */
int targets__mark(struct targets *targets, struct tracer *tracer, bool descendants);
/* Writes the names of the targets' threads, and with `others` those of all processes. */
int targets__describe(struct targets *targets, struct chunk_sink sink, bool others);

/* Follows a target's fork, exec or exit. */
void targets__follow(struct targets *targets, const struct record_task *record);
/* Looks for collectors in the targets that have a new program, and in `more` others by turns. */
void targets__scan(struct targets *targets, struct probes *probes, size_t more);
bool targets__have_live_root(struct targets *targets);
