// SPDX-License-Identifier: BSD-3-Clause
/* Puts JSON into the page, where nothing in it can end its script element. */
#include "render/page.h"

/* Rows, boxes and stretches are limited in number, so only long names can exceed this. */
#define MAX_DATA_SIZE (4U << 20)
#define LONGEST_CUT_STRING 4096
#define SHORTEST_CUT_STRING 32

static const unsigned char fixed_part[] = {
#include <page.inc>
};

/* The bytes of the character or escape at `at`, which is inside a valid JSON string. */
static size_t character_size(const char *at)
{
	size_t size = 1;

	if (*at == '\\')
		return at[1] == 'u' ? 6 : 2;
	while (((u8)at[size] & 0xc0) == 0x80)
		size++;
	return size;
}

/* Copies from after an opening quote, and returns what follows the closing one. */
static const char *copy_string(struct output *out, const char *at, size_t limit)
{
	size_t written = 0;
	bool is_cut = false;

	for (size_t size; *at != '"'; at += size) {
		size = character_size(at);
		is_cut = written >= limit;
		if (is_cut)
			continue;
		if (*at == '<') {
			output__text(out, "\\u003c");
			written += strlen("\\u003c");
		} else {
			output__write(out, at, size);
			written += size;
		}
	}
	output__text(out, is_cut ? "\\u2026\"" : "\"");
	return at + 1;
}

static void copy_json(struct output *out, const char *json, size_t size, size_t string_limit)
{
	for (const char *at = json; at < json + size;) {
		output__char(out, *at);
		if (*at++ == '"')
			at = copy_string(out, at, string_limit);
	}
}

void embed_in_page(struct output *out, const char *json, size_t size)
{
	size_t limit = LONGEST_CUT_STRING;
	struct output data;

	output__open_memory(&data);
	do {
		data.next = data.buffer;
		copy_json(&data, json, size, limit);
		limit /= 2;
	} while (data.next - data.buffer > MAX_DATA_SIZE && limit >= SHORTEST_CUT_STRING);

	output__write(out, fixed_part, sizeof(fixed_part));
	output__text(out, "<script type=\"application/json\" id=\"data\">");
	output__write(out, data.buffer, data.next - data.buffer);
	output__text(out, "</script>\n</html>\n");
	output__discard(&data);
}
