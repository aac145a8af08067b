/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The terminal on standard output, as one full screen. It is put back as it was at exit, at a fatal
 * signal and while the program is stopped. Messages are held back until then, since they would
 * vanish with the screen. Signal handlers do part of this, so there is only one.
 */
#pragma once

#include "util/base.h"

struct screen_size {
	u32 rows, columns;
};

bool screen__is_possible(void);
/* Takes standard input away from later children, if it is a terminal, so that no key is theirs. */
void screen__claim_keys(void);
/*
 * Takes the terminal, unless the program is in the background. Call this often. Returns whether the
 * screen must be drawn, because it is new or has another size.
 */
bool screen__poll(void);
struct screen_size screen__size(void);
/* Returns 0 if no key is waiting. Keys that send escape sequences are dropped. */
char screen__read_key(void);
/* Replaces what is shown by lines, cut to fit. Their only escape sequences are those of colour. */
void screen__draw(const char *text, size_t size);
void screen__close(void);
