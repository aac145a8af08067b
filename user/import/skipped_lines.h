/* SPDX-License-Identifier: BSD-3-Clause */
/* Counts the lines of a text that cannot be read, and names the first few. */
#pragma once

#include "util/base.h"

#define SKIPPED_LINES_NAMED 3

/* All zero is an empty list. */
struct skipped_lines {
	u64 count;
	struct {
		u64 number;
		char why[192];
	} first[SKIPPED_LINES_NAMED];
};

void skipped_lines__add(struct skipped_lines *skipped, u64 number, const char *why);
/* `name` is the text's. */
void skipped_lines__warn(const struct skipped_lines *skipped, const char *name);
