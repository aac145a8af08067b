/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Puts the contents of chunks in time order.
 *
 * A chunk waits, still compressed, until the merge reaches its earliest event. It then becomes a
 * source of kernel records, and its batches join the queues of their threads, which are sources
 * too. So only a few chunks for each CPU are decoded at a time.
 */
#pragma once

#include "store/codec.h"
#include "timeline/clock.h"
#include "util/heap.h"
#include "util/map.h"
#include "wire/event.h"

struct timeline;

/* A batch on its way through the timeline. */
struct batch_cursor {
	const struct record_batch *record;
	const struct record_thread_name *new_name; /* if one was sent along */
	const u64 *at, *end;
	struct clock_line clock;
	s64 latest; /* no event is later than its copy */
	/* Set when its first event is played. */
	struct thread_node *thread;
	struct image *image;
};

static inline s64 batch_cursor__time(const struct batch_cursor *cursor, u64 word)
{
	s64 time = clock_line__at(&cursor->clock, event_ticks(word));

	return MIN(time, cursor->latest);
}

struct merge {
	struct heap waiting; /* chunks */
	struct heap sources;
	struct map queues; /* by tid */
	struct decoder *decoder;
	size_t waiting_bytes;
	size_t decoded_bytes;
	u64 next_rank;
};

void merge__init(struct merge *merge);
void merge__deinit(struct merge *merge);

void timeline__enqueue(struct timeline *timeline, const struct chunk *chunk);
/* For when the counter's rate becomes known. Until then all chunks count as due at once. */
void timeline__retime_waiting(struct timeline *timeline);
/* When the first chunk that is still waiting begins, or INT64_MAX. */
s64 merge__next_chunk_time(const struct merge *merge);
/* Plays everything that came before `limit`. Returns false if it stopped short of that. */
bool timeline__play_until(struct timeline *timeline, s64 limit);
/* In a sweep: keeps the threads and images of the batches that have begun to play. */
void merge__keep(const struct merge *merge);
