/* SPDX-License-Identifier: BSD-3-Clause */
/* The table of functions that Go's runtime needs, and that even a stripped program keeps. */
#pragma once

#include "symbols/symbol_file.h"

struct go_table {
	const u8 *data; /* the section .gopclntab */
	size_t size;
	u64 text; /* the address of Go's first function, for a table that does not tell it */
};

/*
 * For 64-bit programs of Go 1.18 and later. Returns false past the last function, and for a table
 * that makes no sense. The name points into the table, and need not end within it.
 */
bool go_table__function(const struct go_table *table, size_t index,
			struct function_symbol *function);
/* The same address, from the section .go.module of Go 1.26 and later; or 0. */
u64 go_module__text(const u8 *data, size_t size);
