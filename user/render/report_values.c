// SPDX-License-Identifier: BSD-3-Clause
/* Counters and histograms. */
#include "analyze/stats/arguments.h"
#include "export/json_values.h"
#include "render/report_sections.h"
#include "util/csv.h"
#include "util/table.h"
#include "util/units.h"

void put_counters(struct json *json, const struct counter_ranges *counters)
{
	json__open(json, "counters", '[');
	vec_for_each(row, &counters->rows) {
		json__open(json, NULL, '{');
		json__label(json, (*row)->label);
		json__unsigned(json, "count", (*row)->samples);
		json__number(json, "min", (*row)->min);
		json__number(json, "max", (*row)->max);
		json__number(json, "last", (*row)->last);
		json__string(json, "unit", (*row)->unit);
		json__close(json, '}');
	}
	json__close(json, ']');
}

static void write_number(struct csv *csv, struct number number)
{
	csv__field(csv);
	if (number__is_finite(number))
		output__number(csv->out, number);
}

void write_counters_csv(struct output *out, const struct counter_ranges *counters)
{
	struct csv csv = { .out = out };

	csv__words(&csv, "domain,name,count,min,max,last,unit");
	csv__end_line(&csv);
	vec_for_each(row, &counters->rows) {
		csv__text(&csv, (*row)->label->domain);
		csv__text(&csv, (*row)->label->name);
		csv__unsigned(&csv, (*row)->samples);
		write_number(&csv, (*row)->min);
		write_number(&csv, (*row)->max);
		write_number(&csv, (*row)->last);
		csv__text(&csv, (*row)->unit);
		csv__end_line(&csv);
	}
}

void put_histograms(struct json *json, const struct histograms *histograms)
{
	json__open(json, "histograms", '[');
	vec_for_each(row, &histograms->rows) {
		json__open(json, NULL, '{');
		json__label(json, (*row)->label);
		json__unsigned(json, "count", (*row)->submissions);
		json__unsigned(json, "dropped", (*row)->dropped);
		json__open(json, "bins", '[');
		vec_for_each(bin, &(*row)->bins) {
			json__open(json, NULL, '{');
			json__number(json, "x", bin->x);
			json__number(json, "y", bin->y);
			json__close(json, '}');
		}
		json__close(json, ']');
		json__close(json, '}');
	}
	json__close(json, ']');
}

static struct formatted format_number(struct number number)
{
	struct formatted result;

	if (number.kind == NUMBER_UNSIGNED)
		return format_count(number.as_unsigned);
	if (number.kind == NUMBER_SIGNED && number.as_signed >= 0)
		return format_count(number.as_signed);
	if (number.kind == NUMBER_SIGNED)
		snprintf(result.text, sizeof(result.text), "-%.30s",
			 format_count(-(u64)number.as_signed).text);
	else
		snprintf(result.text, sizeof(result.text), "%.10g", number.as_real);
	return result;
}

static void add_counter_rows(struct table *table, void *context)
{
	const struct counter_ranges *counters = context;

	vec_for_each(row, &counters->rows) {
		table__cell(table, format_count((*row)->samples).text);
		table__cell(table, format_number((*row)->min).text);
		table__cell(table, format_number((*row)->max).text);
		table__cell(table, format_number((*row)->last).text);
		table__cell(table, (*row)->unit ?: "");
		table__cell(table, (*row)->label->domain);
		table__cell(table, (*row)->label->name);
	}
}

bool print_counters(struct output *out, struct counter_ranges *counters, bool follows_table)
{
	static const struct column columns[] = {
		{ .title = "SAMPLES" },
		{ .title = "MIN" },
		{ .title = "MAX" },
		{ .title = "LAST" },
		{ .title = "UNIT", .left = true, .optional = true },
		{ .title = "DOMAIN", .left = true },
		{ .title = "COUNTER", .left = true },
	};

	if (!counters->rows.count)
		return follows_table;
	if (follows_table)
		output__char(out, '\n');
	print_table(out, columns, ARRAY_SIZE(columns), add_counter_rows, counters);
	return true;
}

static void add_bin_rows(struct table *table, void *context)
{
	const struct histogram *histogram = context;
	double tallest = 0;

	vec_for_each(bin, &histogram->bins)
		tallest = fmax(tallest, number__to_double(bin->y));
	vec_for_each(bin, &histogram->bins) {
		table__cell(table, format_number(bin->x).text);
		table__cell(table, format_number(bin->y).text);
		table__bar(table, number__to_double(bin->y) / tallest);
	}
}

bool print_histograms(struct output *out, const struct histograms *histograms, bool follows_table)
{
	static const struct column columns[] = {
		{ .title = "X" },
		{ .title = "Y" },
		{ .title = "RELATIVE", .left = true },
	};

	vec_for_each(row, &histograms->rows) {
		output__text(out, follows_table ? "\nHistogram " : "Histogram ");
		output__name(out, (*row)->label->domain);
		output__char(out, ':');
		output__name(out, (*row)->label->name);
		output__char(out, '\n');
		print_table(out, columns, ARRAY_SIZE(columns), add_bin_rows, *row);
		if ((*row)->dropped)
			output__printf(out, "Points left out, for too many values of x: %s\n",
				       format_count((*row)->dropped).text);
		follows_table = true;
	}
	return follows_table;
}
