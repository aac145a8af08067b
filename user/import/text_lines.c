// SPDX-License-Identifier: BSD-3-Clause
#include "import/text_lines.h"

#include <iconv.h>

#define UTF8_MARK "\xef\xbb\xbf"
#define BLOCK_SIZE (64 << 10)
/* Two bytes of UTF-16 make up to three of UTF-8. */
#define MAX_DECODED_BLOCK (BLOCK_SIZE / 2 * 3)

struct text_lines {
	FILE *stream;
	iconv_t from_utf16; /* NULL for UTF-8 */
	bool has_begun, has_ended;
	bool ends_in_cr;  /* and not in LF or CRLF */
	bool is_skipping; /* the rest of a line that was too long */
	u64 number;
	size_t start, end; /* of what is unread in `text` */
	size_t raw_size;
	char raw[BLOCK_SIZE];
	char text[TEXT_LINE_MAX + MAX_DECODED_BLOCK + 1];
};

struct text_lines *text_lines__new(FILE *stream)
{
	struct text_lines *lines = xcalloc(1, sizeof(*lines));

	lines->stream = stream;
	return lines;
}

void text_lines__free(struct text_lines *lines)
{
	if (lines->from_utf16)
		iconv_close(lines->from_utf16);
	free(lines);
}

static int choose_encoding(struct text_lines *lines)
{
	iconv_t converter;

	lines->has_begun = true;
	if (memcmp(lines->raw, "\xff\xfe", 2) != 0 && memcmp(lines->raw, "\xfe\xff", 2) != 0)
		return 0;
	converter = iconv_open("UTF-8", "UTF-16");
	if ((intptr_t)converter == -1)
		return -errno;
	lines->from_utf16 = converter;
	return 0;
}

static void decode(struct text_lines *lines)
{
	char *from = lines->raw, *to = lines->text + lines->end;
	size_t room = MAX_DECODED_BLOCK;

	if (!lines->from_utf16) {
		memcpy(to, from, lines->raw_size);
		lines->end += lines->raw_size;
		lines->raw_size = 0;
		return;
	}
	while (iconv(lines->from_utf16, &from, &lines->raw_size, &to, &room) == (size_t)-1 &&
	       errno == EILSEQ && lines->raw_size >= 2) {
		from += 2; /* half of a surrogate pair */
		lines->raw_size -= 2;
	}
	memmove(lines->raw, from, lines->raw_size);
	lines->end = to - lines->text;
}

/* The start of the text decides, since a CR within a line of any other file is part of a name. */
static void convert_line_ends(struct text_lines *lines, size_t from, bool is_first)
{
	char *at = lines->text + from, *end = lines->text + lines->end;

	/* An editor may have added one LF at the very end. */
	if (is_first && at < end)
		lines->ends_in_cr = memchr(at, '\r', end - at) && !memchr(at, '\n', end - at - 1);
	while (lines->ends_in_cr && (at = memchr(at, '\r', end - at)))
		*at = '\n';
}

static int refill(struct text_lines *lines)
{
	size_t unread = lines->end - lines->start;
	bool is_first = !lines->has_begun;
	size_t got =
		fread(lines->raw + lines->raw_size, 1, BLOCK_SIZE - lines->raw_size, lines->stream);
	int err = ferror(lines->stream) ? -errno : is_first ? choose_encoding(lines) : 0;

	memmove(lines->text, lines->text + lines->start, unread);
	lines->end = unread;
	lines->start = 0;
	lines->raw_size += got;
	lines->has_ended = !got;
	decode(lines);
	convert_line_ends(lines, unread, is_first);
	return err;
}

static void make_line(struct text_lines *lines, char *text, size_t length, struct text_line *line)
{
	line->number = ++lines->number;
	line->is_too_long = length >= TEXT_LINE_MAX;
	while (length && strchr("\r \t", text[length - 1]))
		length--;
	text[length] = '\0';
	line->has_nul = strlen(text) < length;
	line->text = text + (strncmp(text, UTF8_MARK, 3) ? 0 : 3);
}

int text_lines__next(struct text_lines *lines, struct text_line *line)
{
	for (;;) {
		char *text = lines->text + lines->start;
		size_t size = lines->end - lines->start;
		char *newline = memchr(text, '\n', size);
		bool was_skipping = lines->is_skipping;
		int err;

		if (newline || size >= TEXT_LINE_MAX || (size && lines->has_ended)) {
			size = newline ? (size_t)(newline - text) : size;
			lines->start += size + !!newline;
			lines->is_skipping = !newline;
			if (was_skipping)
				continue;
			line->is_unended = !newline && lines->has_ended;
			make_line(lines, text, size, line);
			return 1;
		}
		if (lines->has_ended)
			return 0;
		err = refill(lines);
		if (err)
			return err;
	}
}

ssize_t text_lines__next_block(struct text_lines *lines, const char **block)
{
	bool is_first = !lines->has_begun;
	int err;

	lines->start = lines->end;
	err = refill(lines);
	if (is_first && !strncmp(lines->text, UTF8_MARK, 3))
		lines->start = 3;
	*block = lines->text + lines->start;
	return err ?: (ssize_t)(lines->end - lines->start);
}
