/* SPDX-License-Identifier: BSD-3-Clause */
/* What a file must be told if it begins in the middle of a recording. */
#pragma once

#include "store/rounds.h"

struct past;

struct past *past__new(void);
void past__free(struct past *past);
/* Takes the CHUNK_HOST, which is in no round. */
void past__set_host(struct past *past, const struct chunk *chunk);
/* Takes each round that such a file will not hold, in order. */
void past__add(struct past *past, const struct round *round);
/* Begins a file that goes on with the next round. `facts` are "key=value" texts, up to a NULL. */
int past__write(struct past *past, const char *const *facts, struct chunk_sink sink);
