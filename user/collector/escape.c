// SPDX-License-Identifier: BSD-3-Clause
#include "collector/escape.h"

#include <string.h>

#include "collector/keys.h"

/* Returns the length of the UTF-8 character at `text`, or 0 if there is no valid one. */
static size_t decode(const u8 *text, u32 *code)
{
	static const u32 lowest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;

	*code = *text;
	if (*text < 0x80)
		return 1;
	if (*text < 0xc0 || *text > 0xf4)
		return 0;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < lowest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* Controls, separators of lines, and what turns the direction of the text after it. */
static bool is_wide_control(u32 code)
{
	return (code >= 0x80 && code <= 0x9f) || code == 0x61c || code == 0x200e ||
	       code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static char *put_code(char *to, const char *prefix, u32 code, size_t digits)
{
	char hex[HEX_DIGITS];

	return mempcpy(stpcpy(to, prefix), put_hex(hex, code) - digits, digits);
}

char *put_escaped(char *to, size_t room, const char *text, const char *reserved)
{
	const char *limit = to + room;

	for (const char *at = text; *at;) {
		char piece[8], *end;
		u32 code;
		size_t length = decode((const u8 *)at, &code);

		if (*at == '\n' || *at == '\r' || *at == '\t')
			end = stpcpy(piece, *at == '\n' ? "\\n" : *at == '\r' ? "\\r" : "\\t");
		else if (!length || code < ' ' || code == 0x7f || strchr(reserved, *at) ||
			 (*at == '/' && at > text && at[-1] == '<'))
			end = put_code(piece, "\\x", (u8)*at, 2);
		else if (is_wide_control(code))
			end = put_code(piece, "\\u", code, 4);
		else
			end = mempcpy(piece, at, length);
		if (end - piece > limit - to)
			break;
		to = mempcpy(to, piece, end - piece);
		at += length ?: 1;
	}
	return to;
}
