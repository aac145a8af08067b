/* SPDX-License-Identifier: BSD-3-Clause */
/* A span's arguments as text to group by. */
#pragma once

#include "timeline/value.h"
#include "util/output.h"

/*
 * Writes the value of the argument `key`, unescaped and with no NUL; returns false if there is
 * none. Formatted metadata is searched too: for KEY=VALUE, and for the `shape` in oneDNN's
 * description.
 */
bool write_argument(struct output *out, const struct span *span, const char *key);

/* The first few, with long values cut, in one allocation for free(). NULL for none. */
struct argument *arguments__copy(const struct argument *first);

void output__number(struct output *out, struct number number);
/* Text goes unescaped. Commas join numbers, and bytes are in hex. */
void output__value(struct output *out, const struct value *value);
