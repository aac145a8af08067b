// SPDX-License-Identifier: BSD-3-Clause
#include "util/table.h"

#include <math.h>

#include "util/vec.h"

#define GUTTER 2
/* A wider cell pushes the rest of its own row along, and not everybody else's. */
#define MAX_COLUMN_WIDTH 48

struct table {
	struct output *out; /* NULL while measuring */
	const struct column *columns;
	size_t column_count;
	size_t *widths; /* 0 for a column that is left out */
	size_t column;
	size_t owed_spaces; /* written only if more follows on the line */
	VEC(char) cell;
};

static void print_cell(struct table *table, const char *text, size_t text_columns)
{
	size_t width = table->widths[table->column];
	size_t padding = width - MIN(text_columns, width);
	bool left = table->columns[table->column].left;

	output__spaces(table->out, table->owed_spaces + (left ? 0 : padding));
	output__text(table->out, text);
	table->owed_spaces = GUTTER + (left ? padding : 0);
}

void table__cell(struct table *table, const char *text)
{
	size_t size = strlen(text), *width = &table->widths[table->column], text_columns;

	vec_reserve(&table->cell, size * ESCAPE_MAX_GROWTH + 1);
	*escape_terminal(table->cell.items, text, size) = '\0';
	text_columns = text_width(table->cell.items);
	if (!table->out)
		*width = CLAMP(text_columns, *width, MAX_COLUMN_WIDTH);
	else if (*width)
		print_cell(table, size ? table->cell.items : "-", size ? text_columns : 1);

	if (++table->column < table->column_count)
		return;
	table->column = 0;
	table->owed_spaces = 0;
	if (table->out)
		output__char(table->out, '\n');
}

void table__bar(struct table *table, double share)
{
	static const char bar[] = "########################################";
	const size_t full = strlen(bar);
	size_t length = share > 0 && share <= 1 ? (size_t)ceil(share * (double)full) : 0;

	table__cell(table, &bar[full - length]);
}

void print_table(struct output *out, const struct column *columns, size_t column_count,
		 table_rows_fn *add_rows, void *context)
{
	struct table table = {
		.columns = columns,
		.column_count = column_count,
		.widths = xcalloc(column_count, sizeof(*table.widths)),
	};

	add_rows(&table, context);
	for (size_t i = 0; i < column_count; i++)
		if (table.widths[i] || !columns[i].optional)
			table.widths[i] = MAX(table.widths[i], strlen(columns[i].title));

	table.out = out;
	output__text(out, out->color ? "\033[1m" : "");
	for (size_t i = 0; i < column_count; i++)
		table__cell(&table, columns[i].title);
	output__text(out, out->color ? "\033[m" : "");
	add_rows(&table, context);

	free(table.widths);
	vec_free(&table.cell);
}
