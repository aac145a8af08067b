// SPDX-License-Identifier: BSD-3-Clause
#include "render/cells.h"

#include "symbols/short_name.h"
#include "util/units.h"

#define LONGEST_WHOLE_SIGNATURE 60

void add_id_cell(struct table *table, u32 id)
{
	char text[MAX_DIGITS + 1];

	*put_decimal(text, id, 0, ' ') = '\0';
	table__cell(table, text);
}

/* A program chooses these names, and may well write "load(config)" or a line of SQL. */
static bool is_long_signature(const char *name)
{
	const char *scope = strlen(name) > LONGEST_WHOLE_SIGNATURE ? strstr(name, "::") : NULL;
	size_t head = strcspn(name, "(<"), blanks = 0;

	for (size_t i = 0; scope && i < head; i++)
		blanks += name[i] == ' ';
	/* One blank can follow the type that it returns. */
	return scope && blanks <= 1 && (!blanks || name[head] == '<');
}

char *task_name_for_table(const char *name)
{
	return is_long_signature(name) ? short_function_name(name) : xstrdup(name);
}

void add_task_cell(struct table *table, const char *name)
{
	char *shown = task_name_for_table(name);

	table__cell(table, shown);
	free(shown);
}
