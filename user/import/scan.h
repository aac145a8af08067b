/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads the pieces of a line of text. Each moves `*at` past what it took, and only if it did. */
#pragma once

#include "util/base.h"
#include "wire/event.h"
#include "wire/record.h"

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline char *skip_spaces(const char *at)
{
	while (*at == ' ' || *at == '\t')
		at++;
	return (char *)at;
}

static inline bool scan_text(char **at, const char *text)
{
	if (strncmp(*at, text, strlen(text)) != 0)
		return false;
	*at += strlen(text);
	return true;
}

bool scan_u64(char **at, u64 *value);
/* A number that is no more than `max`. */
bool scan_u32(char **at, u32 max, u32 *value);
bool scan_s32(char **at, s32 *value);
/* Seconds with 1 to 9 decimals. `resolution` gets the ns that the last one stands for. */
bool scan_seconds(char **at, u64 *ns, u32 *resolution);
/* As our exports name it. Returns LOSS_KINDS for anything else. */
enum loss_kind scan_loss_kind(char **at);

/* Of a whole text. Returns the value's type, or VALUE_BLOB if it is no number. */
enum value_type parse_number(const char *text, u64 *bits);
/* The last place of `wanted` in `text`, or NULL. */
char *find_last(char *text, const char *wanted);
/* Undoes, in place, the escapes that our marker lines have. Other backslashes stay. */
char *unescape(char *text);
/* A thread's name, unescaped; or NULL for what tracers print in place of one: <...> or <123>. */
char *known_name(char *name);
