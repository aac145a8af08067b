/* SPDX-License-Identifier: BSD-3-Clause */
/* Puts a BPF program on instructions of a file, and takes it off again. */
#pragma once

#include <sys/types.h>

#include "util/vec.h"

/* BPF_TRACE_UPROBE_MULTI, of Linux 6.6. */
#define ATTACH_UPROBE_MULTI 48
#define ALL_PROCESSES (-1)

/* Descriptors that keep probes in place. */
typedef VEC(int) link_vec;

/* Instructions of one file. */
struct probe_sites {
	int fd;
	const char *name;
	const u64 *offsets;
	const u64 *cookies;
	const u64 *semaphores; /* may be NULL */
	size_t count;
	bool has_values; /* they are entries of functions that have a struct fetch_plan */
};

/*
 * With `is_multi`, for a program loaded as ATTACH_UPROBE_MULTI, one link holds all sites. Without,
 * each is a perf event. Returns a negative errno, and prints nothing.
 */
int links__add(link_vec *links, int program_fd, bool is_multi, const struct probe_sites *sites,
	       pid_t pid);
/* Whether such a program, put on one process, fires in all its threads. */
bool links__multi_covers_all_threads(int program_fd);
/* Leaves `from` empty. */
void links__move(link_vec *links, link_vec *from);

/* Takes up to 0.1 s for each. */
void links__close(link_vec *links);
void links__close_in_background(link_vec *links);
/* For a process that is about to end: if there are many, a child does the waiting. */
void links__close_without_delay(link_vec *links);
