/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Where the targets' code lies. perf's records keep this true for a past instant, so that it also
 * serves for a process that has since called exec or ended.
 */
#pragma once

#include "record/host/perf_rings.h"
#include "record/host/procfs.h"
#include "util/map.h"

struct code_range {
	struct mapping mapping;
	u64 file_key; /* the same in every process that maps this file */
};

struct address_space {
	pid_t pid;
	pid_t parent;		       /* 0 if unknown */
	u64 serial;		       /* changes at exec */
	VEC(struct code_range) ranges; /* a later one hides an earlier one */
};

/* All zero is an empty set. */
struct address_spaces {
	struct map by_pid;
	size_t bytes;
	u64 last_serial;
};

void address_spaces__clear(struct address_spaces *spaces);
/* A perf_visitor of struct address_spaces. It follows known processes, and their children. */
int address_spaces__follow(void *context, const struct perf_item *item);
/* Reads from /proc what is not known. The result lasts until the next call of any of these. */
const struct address_space *address_spaces__find(struct address_spaces *spaces, pid_t pid,
						 pid_t tid);
const struct code_range *address_space__range_at(const struct address_space *space, u64 address);
