/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints aligned columns, without keeping the rows. */
#pragma once

#include "util/output.h"

struct column {
	const char *title;
	bool left;     /* text is aligned to the left, numbers to the right */
	bool optional; /* left out if all its cells are empty */
};

struct table;

/* Adds every cell, row by row. It is called twice: to measure, then to print. */
typedef void table_rows_fn(struct table *table, void *context);

void print_table(struct output *out, const struct column *columns, size_t column_count,
		 table_rows_fn *add_rows, void *context);

/* The longest bar of a chart stands for a share of 1. Any share above 0 can be seen. */
void table__bar(struct table *table, double share);
/* The text may be untrusted. An empty cell shows as "-". */
void table__cell(struct table *table, const char *text);
