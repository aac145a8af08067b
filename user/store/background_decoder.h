/* SPDX-License-Identifier: BSD-3-Clause */
/* Decodes one chunk at a time on a thread of its own, while the caller plays the one before. */
#pragma once

#include "store/codec.h"

struct background_decoder;

/* Returns NULL if there can be no such thread. */
struct background_decoder *background_decoder__new(void);
/* No chunk may be under way. */
void background_decoder__free(struct background_decoder *background);
/* These are the two halves of decoder__decode(). In between, the arguments are the thread's. */
void background_decoder__start(struct background_decoder *background, const struct chunk *chunk,
			       u64 *words, struct record_cursor *cursor);
bool background_decoder__finish(struct background_decoder *background);
