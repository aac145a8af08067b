/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Reads a BPF ring. So that a record which wraps is in one piece, libbpf maps the ring twice in a
 * row, which doubles the time to map it and the memory that the process seems to have. This maps
 * only as much of the second copy as one record can reach.
 */
#pragma once

#include "util/base.h"

#define RING_MAP_LONGEST_RECORD (128U << 10)

struct ring_map {
	unsigned long *consumer;
	const unsigned long *producer; /* the data begins a page later */
	size_t size;
};

/* Returns 0 or a negative errno. The descriptor stays the caller's. */
int ring_map__init(struct ring_map *ring, int fd);
void ring_map__deinit(struct ring_map *ring);

/* Reads up to a record that is still being written, or until `take` returns false. */
void ring_map__read(const struct ring_map *ring, bool (*take)(void *context, const void *record),
		    void *context);
/* Both in bytes, and for any thread. */
unsigned long ring_map__written(const struct ring_map *ring);
unsigned long ring_map__unread(const struct ring_map *ring);
