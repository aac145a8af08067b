// SPDX-License-Identifier: BSD-3-Clause
#include "export/words.h"
#include "render/report_sections.h"
#include "util/table.h"
#include "util/units.h"

void put_relations(struct json *json, const struct relation_counts *relations)
{
	json__open(json, "relations", '[');
	vec_for_each(row, &relations->rows) {
		json__open(json, NULL, '{');
		json__string(json, "domain", (*row)->domain);
		json__string(json, "head", (*row)->head);
		json__string(json, "relation", relation_word((*row)->relation));
		json__string(json, "tail", (*row)->tail);
		json__unsigned(json, "count", (*row)->count);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void add_relation_rows(struct table *table, void *context)
{
	const struct relation_counts *relations = context;

	vec_for_each(row, &relations->rows) {
		table__cell(table, format_count((*row)->count).text);
		table__cell(table, (*row)->domain);
		table__cell(table, (*row)->head ?: "-");
		table__cell(table, relation_word((*row)->relation));
		table__cell(table, (*row)->tail ?: "-");
	}
}

bool print_relations(struct output *out, struct relation_counts *relations, bool follows_table)
{
	static const struct column columns[] = {
		{ .title = "COUNT" },
		{ .title = "DOMAIN", .left = true },
		{ .title = "HEAD", .left = true },
		{ .title = "RELATION", .left = true },
		{ .title = "TAIL", .left = true },
	};

	if (!relations->rows.count)
		return follows_table;
	if (follows_table)
		output__char(out, '\n');
	print_table(out, columns, ARRAY_SIZE(columns), add_relation_rows, relations);
	return true;
}
