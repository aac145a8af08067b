// SPDX-License-Identifier: BSD-3-Clause
/* Markers and task groups, which are only counted. */
#include "export/json_values.h"
#include "render/report_sections.h"
#include "util/table.h"
#include "util/units.h"

void put_tally(struct json *json, const char *key, const struct point_tally *tally)
{
	json__open(json, key, '[');
	vec_for_each(row, &tally->rows) {
		json__open(json, NULL, '{');
		json__label(json, (*row)->label);
		json__unsigned(json, "count", (*row)->count);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void add_point_rows(struct table *table, void *context)
{
	struct point_tally *tally = context;

	vec_for_each(row, &tally->rows) {
		table__cell(table, format_count((*row)->count).text);
		table__cell(table, (*row)->label->domain);
		table__cell(table, (*row)->label->name);
	}
}

bool print_tally(struct output *out, const char *title, struct point_tally *tally,
		 bool follows_table)
{
	const struct column columns[] = {
		{ .title = "COUNT" },
		{ .title = "DOMAIN", .left = true },
		{ .title = title, .left = true },
	};

	if (!tally->rows.count)
		return follows_table;
	if (follows_table)
		output__char(out, '\n');
	print_table(out, columns, ARRAY_SIZE(columns), add_point_rows, tally);
	return true;
}
