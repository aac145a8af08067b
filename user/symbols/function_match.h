/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds functions by the names that users know them by. */
#pragma once

#include "symbols/symbol_file.h"

/* If the glob selects the symbol, returns the name to show, for free(); or else NULL. */
char *function__match(const char *symbol, const char *glob);
/* A few names that resemble `wanted`, with commas between them, for free(); or NULL. */
char *function__near_matches(const struct symbol_file *file, const char *wanted);
