/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Groups a session's chunks into rounds, so that a trace can be cut between any two. No record of
 * a round is later than a record of the next, whichever CPUs they came through.
 */
#pragma once

#include "store/codec.h"
#include "util/vec.h"

/* Also a chunk_sink's context, for chunk_list__add. */
struct chunk_list {
	VEC(struct chunk *) chunks;
	u64 bytes;
};

/* Appends a copy. */
int chunk_list__add(void *context, const struct chunk *chunk);
int chunk_list__write(const struct chunk_list *list, const struct chunk_sink *sink);
void chunk_list__deinit(struct chunk_list *list);

struct round {
	struct chunk_list list;
	s64 complete_until; /* no later round has an earlier event */
	s64 end;	    /* of its latest record */
	bool is_last;	    /* it holds the CHUNK_END */
	u32 users;
	struct round *next; /* for whoever takes it */
};

void round__release(struct round *round);

/* Set `take` and `context`, and zero the rest. */
struct rounds {
	/* Becomes the round's one user, even if it fails. */
	int (*take)(void *context, struct round *round);
	void *context;
	struct round *closed; /* it waits for stragglers */
	struct round *open;
	bool has_stragglers; /* have gone from the open round to the closed one */
	bool has_failed;     /* `take` has */
	struct decoder *decoder;
};

int rounds__add(struct rounds *rounds, const struct chunk *chunk);
/* Hands over what is pending when a session breaks off before its CHUNK_END. */
int rounds__flush(struct rounds *rounds);
void rounds__deinit(struct rounds *rounds);
