/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeps a probe on every collector that the targets use. A probe belongs to a file and not to its
 * path, so each is found through a target's own view: what it maps, and what it is going to load.
 */
#pragma once

#include "record/host/procfs.h"
#include "record/probes/misses.h"

/* The caller sets the first three and zeroes the rest. */
struct probes {
	struct tracer *tracer;
	struct misses misses;
	bool by_pid; /* attach to each process, so that no other pays anything */

	struct map attached;	/* by file and pid */
	struct map known_files; /* by mapping: collector or not */
	size_t file_count;	/* of those attached, the ones that have a probe */
	bool saw_collector_mapped;
	bool saw_libgomp;
	bool is_recording; /* set by the caller; from then on a late probe is a miss */
};

void probes__deinit(struct probes *probes);

/* Attaches to a collector that `pid` has yet to load. */
int probes__attach_path(struct probes *probes, const char *path, pid_t pid);
/*
 * Attaches to the collectors that the process maps, or names in its environment.
 * Returns how many it has, or a negative errno.
 */
int probes__cover_process(struct probes *probes, pid_t pid);
/* Attaches to what a target mapped at that time, if it is a collector. The target may have gone. */
void probes__cover_mapping(struct probes *probes, pid_t pid, const struct mapping *mapping,
			   s64 time);
/* Lets go of the files that have been deleted, and that none of `targets`, by pid, maps. */
void probes__release_deleted(struct probes *probes, const struct map *targets);
