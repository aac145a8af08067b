// SPDX-License-Identifier: BSD-3-Clause
#include "util/csv.h"

void csv__field(struct csv *csv)
{
	if (csv->needs_comma)
		output__char(csv->out, ',');
	csv->needs_comma = true;
}

void csv__words(struct csv *csv, const char *words)
{
	csv__field(csv);
	output__text(csv->out, words);
}

/* Quotes do not keep a spreadsheet from evaluating a field, and some trim it first. */
static bool looks_like_formula(const char *text)
{
	char first = text[strspn(text, " \n")];

	return first && strchr("=+-@", first);
}

void csv__text(struct csv *csv, const char *text)
{
	csv__field(csv);
	if (!text)
		return;
	output__text(csv->out, looks_like_formula(text) ? "\"'" : "\"");
	while (*text) {
		size_t plain = strcspn(text, "\"\n");

		output__escaped(csv->out, escape_terminal, text, plain);
		text += plain;
		if (*text)
			output__text(csv->out, *text++ == '"' ? "\"\"" : "\n");
	}
	output__char(csv->out, '"');
}

void csv__unsigned(struct csv *csv, u64 value)
{
	csv__field(csv);
	output__unsigned(csv->out, value);
}

void csv__end_line(struct csv *csv)
{
	output__text(csv->out, "\r\n");
	csv->needs_comma = false;
}
