/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads lines of text as editors save it: LF, CRLF or CR, UTF-8 or UTF-16 with its mark. */
#pragma once

#include "util/base.h"

#define TEXT_LINE_MAX (64 << 10)

struct text_line {
	char *text; /* without its end and the blanks before that; may be changed */
	u64 number;
	bool is_unended;  /* the input stops in it */
	bool is_too_long; /* only its start is here */
	bool has_nul;
};

struct text_lines;

/* The stream stays the caller's. */
struct text_lines *text_lines__new(FILE *stream);
void text_lines__free(struct text_lines *lines);
/* Returns 1, 0 at the end, or a negative errno. The line lasts until the next call. */
int text_lines__next(struct text_lines *lines, struct text_line *line);
/* The same for a reader that has no use for lines. Returns the block's size in place of 1. */
ssize_t text_lines__next_block(struct text_lines *lines, const char **block);
