// SPDX-License-Identifier: BSD-3-Clause
#include "util/text.h"

#include <locale.h>
#include <wchar.h>

#include "wire/characters.h"

#define REPLACEMENT "\xef\xbf\xbd"

enum syntax {
	SYNTAX_UTF8,
	SYNTAX_JSON,
	SYNTAX_TERMINAL,
};

static inline char *escape_as(enum syntax syntax, char *to, const char *text, size_t size)
{
	for (const char *end = text + size; text < end;) {
		struct character next;
		u8 byte = *text;

		if (likely(byte >= ' ' && byte <= '~')) {
			if (syntax == SYNTAX_JSON && unlikely(byte == '"' || byte == '\\'))
				*to++ = '\\';
			*to++ = *text++;
			continue;
		}
		next = decode_character(text, end);
		if (next.code == INVALID_CHARACTER && syntax == SYNTAX_TERMINAL)
			to = put_hex_escape(to, 'x', byte);
		else if (next.code == INVALID_CHARACTER)
			to = mempcpy(to, REPLACEMENT, strlen(REPLACEMENT));
		else if (syntax != SYNTAX_UTF8 && is_control_character(next.code))
			to = put_control(to, next.code,
					 syntax == SYNTAX_TERMINAL && next.size == 1 ? 'x' : 'u');
		else
			to = mempcpy(to, text, next.size);
		text += next.size;
	}
	return to;
}

char *escape_utf8(char *to, const char *text, size_t size)
{
	return escape_as(SYNTAX_UTF8, to, text, size);
}

char *escape_json(char *to, const char *text, size_t size)
{
	return escape_as(SYNTAX_JSON, to, text, size);
}

char *escape_terminal(char *to, const char *text, size_t size)
{
	return escape_as(SYNTAX_TERMINAL, to, text, size);
}

char *escape_hex(char *to, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		*to++ = hex_digit((u8)text[i] >> 4);
		*to++ = hex_digit((u8)text[i]);
	}
	return to;
}

char *escaped_copy(escape_fn *escape, const char *text)
{
	size_t size = strlen(text);
	char *copy = xmalloc(size * ESCAPE_MAX_GROWTH + 1);

	*escape(copy, text, size) = '\0';
	return copy;
}

/* Asks libc in a locale of its own, so that the user's cannot change how numbers are printed. */
static size_t character_width(u32 code)
{
	static locale_t utf8;
	locale_t before;
	int width;

	if (code < 0x80 || code == INVALID_CHARACTER)
		return 1;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL) ?: LC_GLOBAL_LOCALE;
	before = uselocale(utf8);
	width = wcwidth((wchar_t)code);
	uselocale(before);
	return width < 0 ? 1 : width;
}

size_t text_width(const char *text)
{
	size_t width = 0;

	for (const char *end = text + strlen(text); text < end;) {
		struct character next = decode_character(text, end);

		width += character_width(next.code);
		text += next.size;
	}
	return width;
}

size_t edit_distance(const char *from, const char *to)
{
	size_t from_size = strlen(from), to_size = strlen(to), distance;
	size_t(*rows)[to_size + 1] = xcalloc(3, sizeof(*rows));

	for (size_t i = 0; i <= from_size; i++) {
		size_t *row = rows[i % 3], *last = rows[(i + 2) % 3],
		       *second_last = rows[(i + 1) % 3];

		for (size_t j = 0; j <= to_size; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = MIN(last[j], row[j - 1]) + 1;
			row[j] = MIN(row[j], last[j - 1] + (from[i - 1] != to[j - 1]));
			if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
				row[j] = MIN(row[j], second_last[j - 2] + 1);
		}
	}
	distance = rows[from_size % 3][to_size];
	free(rows);
	return distance;
}
