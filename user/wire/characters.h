/* SPDX-License-Identifier: BSD-3-Clause */
/* Digits, UTF-8 and escapes, with no libc, so that collector and reader spell a name alike. */
#pragma once

#include "wire/types.h"

#define INVALID_CHARACTER __UINT32_MAX__

/* For the low four bits. */
static inline char hex_digit(u64 value)
{
	return "0123456789abcdef"[value & 15];
}

/* Writes at least `digits` digits, and returns their end. */
static inline char *put_digits(char *to, u64 value, int digits)
{
	int count = 1;

	for (u64 rest = value / 10; rest || count < digits; rest /= 10)
		count++;
	for (int i = count - 1; i >= 0; i--, value /= 10)
		to[i] = (char)('0' + value % 10);
	return to + count;
}

struct character {
	u32 code; /* INVALID_CHARACTER for one byte that starts no well-formed sequence */
	u32 size;
};

static inline struct character decode_character(const char *text, const char *end)
{
	static const u32 shortest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const struct character invalid = { INVALID_CHARACTER, 1 };
	u32 code = (u8)*text, size;

	if (code < 0x80)
		return (struct character){ code, 1 };
	size = code < 0xe0 ? 2 : code < 0xf0 ? 3 : 4;
	if (code < 0xc0 || code > 0xf4 || end - text < (ptrdiff_t)size)
		return invalid;
	code &= 0x7f >> size;
	for (u32 i = 1; i < size; i++) {
		if (((u8)text[i] & 0xc0) != 0x80)
			return invalid;
		code = code << 6 | ((u8)text[i] & 0x3f);
	}
	if (code < shortest[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return invalid;
	return (struct character){ code, size };
}

/* C0, DEL and C1; the line separators; and the marks that reorder the text around them. */
static inline bool is_control_character(u32 code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e ||
	       code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static inline char *put_short_escape(char *to, char letter)
{
	*to++ = '\\';
	*to++ = letter;
	return to;
}

/* \xNN or \uNNNN. */
static inline char *put_hex_escape(char *to, char letter, u32 code)
{
	to = put_short_escape(to, letter);
	for (int shift = letter == 'x' ? 4 : 12; shift >= 0; shift -= 4)
		*to++ = hex_digit(code >> shift);
	return to;
}

static inline char *put_control(char *to, u32 code, char hex_letter)
{
	switch (code) {
	case '\n':
		return put_short_escape(to, 'n');
	case '\r':
		return put_short_escape(to, 'r');
	case '\t':
		return put_short_escape(to, 't');
	default:
		return put_hex_escape(to, hex_letter, code);
	}
}
