/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes CSV as RFC 4180 has it. */
#pragma once

#include "util/output.h"

struct csv {
	struct output *out;
	bool needs_comma;
};

/* Starts a field, which stays empty unless the caller writes to `out`. */
void csv__field(struct csv *csv);
/* Text of our own, as it is. */
void csv__words(struct csv *csv, const char *words);
/* Untrusted text, made safe for spreadsheets and terminals. NULL is an empty field. */
void csv__text(struct csv *csv, const char *text);
void csv__unsigned(struct csv *csv, u64 value);
void csv__end_line(struct csv *csv);
