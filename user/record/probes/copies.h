/* SPDX-License-Identifier: BSD-3-Clause */
/* The copies of the collector that -a or --cgroup has probes on. Their number is bounded. */
#pragma once

#include "record/bpf/tracer.h"
#include "util/map.h"

#define MAX_COPIES 1024
#define MAX_COPIES_OF_USER 32

struct copy {
	struct probe_notes notes;
	link_vec links;
	s64 attached_at; /* INT64_MAX if the kernel refused */
	s64 seen_at;
	u64 birth; /* as in struct file_identity */
	bool is_copied_up;
	pid_t witness; /* who was last seen to map or name it; 0 for an installed one */
	uid_t user;    /* on whose account it was attached */
	u64 mapping;   /* stands for how it was last seen mapped, or 0 */
};

/* The caller sets the first and zeroes the rest. */
struct copies {
	struct tracer *tracer;
	struct map by_file;
	bool has_warned;
};

void copies__deinit(struct copies *copies);

/*
 * Sees to it that the file has its probes. Returns -ENOEXEC if it is no collector, and -EDQUOT if
 * there are too many.
 */
int copies__cover(struct copies *copies, int fd, const char *name, pid_t witness,
		  struct copy **result);
/* Lets go of one that has not been seen since then, which takes long. Returns whether it did. */
bool copies__release_one(struct copies *copies, s64 unseen_since);
