/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes untrusted bytes safe to show. Whatever goes in, valid UTF-8 comes out. */
#pragma once

#include "util/base.h"

/* No function here writes more than this many bytes for each that it reads. */
#define ESCAPE_MAX_GROWTH 6

/* Writes the safe form of `text` at `to`, with no closing NUL, and returns its end. */
typedef char *escape_fn(char *to, const char *text, size_t size);

/* Replaces each byte that is not valid UTF-8 with U+FFFD. */
escape_fn escape_utf8;
/* The inside of a JSON string. What a terminal would act on is escaped too. */
escape_fn escape_json;
/* Spells out controls, bidirectional controls and invalid bytes: \n, \x1b, \u202e. */
escape_fn escape_terminal;
/* Two digits a byte, for what is not text at all. */
escape_fn escape_hex;

/* The safe form of a string, for free(). */
char *escaped_copy(escape_fn *escape, const char *text);

/* The terminal columns that text from escape_terminal takes. */
size_t text_width(const char *text);

/* The edits that turn one word into the other; a swap of neighbours is one. */
size_t edit_distance(const char *from, const char *to);
