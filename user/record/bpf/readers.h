/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The threads that drain the rings and compress what they find. They touch nothing of the
 * recorder's: what they make waits in a bounded backlog until the one thread that calls these
 * functions takes it. When the backlog is full they wait, and BPF counts what the rings cannot
 * hold.
 */
#pragma once

#include "record/bpf/ring_map.h"
#include "record/session/tally.h"
#include "store/chunk.h"

struct readers_output {
	void *context;
	/* Names, which are in no chunk, and the forks, execs and exits of targets, which are. */
	int (*on_record)(void *context, const struct record *record);
	/* Chunks of events. They follow the records that were read before them. */
	struct chunk_sink sink;
	struct tally *tally;
};

struct readers;

int readers__new(struct readers_output output, struct readers **result);
void readers__free(struct readers *readers);

/* Starts another thread if the number of CPUs calls for one. `fd` and `map` stay the caller's. */
int readers__add_ring(struct readers *readers, u32 cpu, int fd, const struct ring_map *map);
/* An eventfd that becomes readable when enough is waiting. */
int readers__fd(const struct readers *readers);
/* Passes the backlog to the output. Returns the output's first failure. */
int readers__take(struct readers *readers);
/* The same, with everything that is in the rings now. */
int readers__take_all(struct readers *readers);
bool readers__are_rings_empty(const struct readers *readers);
