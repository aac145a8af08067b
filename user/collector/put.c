// SPDX-License-Identifier: BSD-3-Clause
#include "collector/put.h"

#include <string.h>

#include "wire/characters.h"

#define REPLACEMENT_CHARACTER 0xfffd

char *put_hex(char *to, u64 value)
{
	for (int shift = (HEX_DIGITS - 1) * 4; shift >= 0; shift -= 4)
		*to++ = hex_digit(value >> shift);
	return to;
}

char *put_text(char *to, const char *end, const char *text)
{
	while (text && to < end && *text)
		*to++ = *text++;
	return to;
}

char *put_utf8(char *to, u32 code)
{
	static const u8 leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more;

	if (!code || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		code = REPLACEMENT_CHARACTER;
	more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	*to++ = (char)(leads[more] | code >> 6 * more);
	while (more--)
		*to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return to;
}

char *put_escaped(char *to, size_t room, const char *text, const char *reserved)
{
	const char *limit = to + room;

	for (const char *at = text; *at;) {
		struct character next = decode_character(at, at + strnlen(at, MAX_UTF8_SIZE));
		char piece[8], *end;

		if (next.code == INVALID_CHARACTER || strchr(reserved, *at) ||
		    (*at == '/' && at > text && at[-1] == '<'))
			end = put_hex_escape(piece, 'x', (u8)*at);
		else if (is_control_character(next.code))
			end = put_control(piece, next.code, next.size == 1 ? 'x' : 'u');
		else
			end = mempcpy(piece, at, next.size);
		if (end - piece > limit - to)
			break;
		to = mempcpy(to, piece, end - piece);
		at += next.size;
	}
	return to;
}
