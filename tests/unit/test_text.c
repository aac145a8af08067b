// SPDX-License-Identifier: BSD-3-Clause
#include "testing.h"

#include <iconv.h>

#include "util/text.h"

#define FFFD "\xef\xbf\xbd"

static void check(escape_fn *escape, const char *text, const char *expected)
{
	char *escaped = escaped_copy(escape, text);

	assert_string_equal(escaped, expected);
	free(escaped);
}

static void terminal_text_cannot_act(void **state)
{
	check(escape_terminal, "a\033[2J\n\t\r\x7f", "a\\x1b[2J\\n\\t\\r\\x7f");
	check(escape_terminal, "\xc2\x9b \x9b", "\\u009b \\x9b");
	check(escape_terminal, "\xe2\x80\xaez\xe2\x80\xac", "\\u202ez\\u202c");
	check(escape_terminal, "é 日本 😀 \"q\"", "é 日本 😀 \"q\"");
}

static void json_text_stays_in_its_string(void **state)
{
	check(escape_json, "a\"b\\\n\x01", "a\\\"b\\\\\\n\\u0001");
	check(escape_json, "\xe2\x80\xa8é\xff", "\\u2028é" FFFD);
}

static void malformed_utf8_is_replaced(void **state)
{
	check(escape_utf8, "\xc0\x80", FFFD FFFD);		     /* too long */
	check(escape_utf8, "\xed\xa0\x80", FFFD FFFD FFFD);	     /* a surrogate */
	check(escape_utf8, "\xf4\x90\x80\x80", FFFD FFFD FFFD FFFD); /* beyond Unicode */
	check(escape_utf8, "\xe6\x97", FFFD FFFD);		     /* cut off */
	check(escape_utf8, "\n\xf4\x8f\xbf\xbf", "\n\xf4\x8f\xbf\xbf");
	check(escape_hex, "\x01\xfe", "01fe");
}

static bool libc_accepts_utf8(iconv_t converter, char *text, size_t size)
{
	char wide[1024], *to = wide;
	size_t room = sizeof(wide);

	return iconv(converter, &text, &size, &to, &room) == 0;
}

static void any_bytes_become_valid_utf8(void **state)
{
	static const u8 telling[] = { 0,    '\n', '"',	'\\', 'a',  0x7f, 0x80, 0x9b, 0xa0, 0xae,
				      0xbf, 0xc0, 0xc2, 0xe0, 0xe2, 0xed, 0xf0, 0xf4, 0xff };
	escape_fn *const escapes[] = { escape_utf8, escape_json, escape_terminal };
	iconv_t converter = iconv_open("UTF-16LE", "UTF-8");
	u64 seed = 2;

	for (int round = 0; round < 60000; round++) {
		escape_fn *escape = escapes[round % ARRAY_SIZE(escapes)];
		char text[8], safe[sizeof(text) * ESCAPE_MAX_GROWTH];
		size_t size = random_below(&seed, sizeof(text) + 1), safe_size;

		for (size_t i = 0; i < size; i++)
			text[i] = (char)telling[random_below(&seed, sizeof(telling))];
		safe_size = escape(safe, text, size) - safe;
		assert_in_range(safe_size, size, size * ESCAPE_MAX_GROWTH);
		assert_true(libc_accepts_utf8(converter, safe, safe_size));
		if (escape == escape_utf8)
			assert_int_equal(safe_size == size,
					 libc_accepts_utf8(converter, text, size));
		for (size_t i = 0; escape != escape_utf8 && i < safe_size; i++)
			assert_true((u8)safe[i] >= ' ' && safe[i] != 0x7f);
	}
	iconv_close(converter);
}

static void width_is_in_columns(void **state)
{
	assert_int_equal(text_width("abc"), 3);
	assert_int_equal(text_width("日本"), 4);
	assert_int_equal(text_width("e\xcc\x81"), 1);
}

static void a_swap_is_one_edit(void **state)
{
	assert_int_equal(edit_distance("report", "report"), 0);
	assert_int_equal(edit_distance("reprot", "report"), 1);
	assert_int_equal(edit_distance("kitten", "sitting"), 3);
	assert_int_equal(edit_distance("", "dump"), 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(terminal_text_cannot_act),
		cmocka_unit_test(json_text_stays_in_its_string),
		cmocka_unit_test(malformed_utf8_is_replaced),
		cmocka_unit_test(any_bytes_become_valid_utf8),
		cmocka_unit_test(width_is_in_columns),
		cmocka_unit_test(a_swap_is_one_edit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
