/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Puts the contents of chunks in time order.
 *
 * A chunk waits, still compressed, until its earliest event is due. It then becomes a stream of
 * kernel records, and its batches join the queues of their threads, which are streams too. So only
 * a few chunks for each CPU are decoded at a time.
 */
#pragma once

#include "store/chunk.h"
#include "timeline/order/batch_cursor.h"

/* Takes what comes out, in order. */
struct player {
	void *context;
	void (*record)(void *context, const struct record *record, u32 cpu);
	/* Plays the events up to and at `until`, and at least one if there is one. */
	void (*events)(void *context, struct batch_cursor *cursor, s64 until);
	/* Playing stops short of a batch for which this is false. */
	bool (*may_begin)(void *context, const struct batch_cursor *cursor);
};

struct order *order__new(struct model *model, struct player player);
void order__free(struct order *order);

void order__add(struct order *order, const struct chunk *chunk);
/* For when the counter's rate becomes known. Until then all chunks count as due at once. */
void order__retime(struct order *order);
/* When the first chunk that is still waiting begins, or INT64_MAX. */
s64 order__next_chunk_time(const struct order *order);
size_t order__waiting_bytes(const struct order *order);
/* Plays everything that came before `limit`. Returns false if it stopped short of that. */
bool order__play_until(struct order *order, s64 limit);
/* Visits the batches that have begun to play. */
void order__visit_playing(const struct order *order,
			  void (*visit)(const struct batch_cursor *cursor));
