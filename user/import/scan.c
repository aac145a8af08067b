// SPDX-License-Identifier: BSD-3-Clause
#include "import/scan.h"

#include <ctype.h>

/* Leaves room to add and subtract times in 64 signed bits. */
#define MAX_SECONDS 4000000000U

bool scan_u64(char **at, u64 *value)
{
	char *end = *at;
	u64 number = 0;

	for (; is_digit(*end); end++)
		if (__builtin_mul_overflow(number, 10, &number) ||
		    __builtin_add_overflow(number, *end - '0', &number))
			return false;
	if (end == *at)
		return false;
	*at = end;
	*value = number;
	return true;
}

bool scan_u32(char **at, u32 max, u32 *value)
{
	char *end = *at;
	u64 number;

	if (!scan_u64(&end, &number) || number > max)
		return false;
	*at = end;
	*value = number;
	return true;
}

bool scan_s32(char **at, s32 *value)
{
	bool is_negative = **at == '-';
	char *end = *at + is_negative;
	u32 size;

	if (!scan_u32(&end, INT32_MAX, &size))
		return false;
	*at = end;
	*value = is_negative ? -(s32)size : (s32)size;
	return true;
}

bool scan_seconds(char **at, u64 *ns, u32 *resolution)
{
	u32 seconds, fraction = 0, unit = NS_PER_S;
	char *end = *at;

	if (!scan_u32(&end, MAX_SECONDS, &seconds) || *end++ != '.' || !is_digit(*end))
		return false;
	for (; is_digit(*end) && unit > 1; end++) {
		unit /= 10;
		fraction += (*end - '0') * unit;
	}
	if (is_digit(*end))
		return false;
	*at = end;
	*ns = (u64)seconds * NS_PER_S + fraction;
	*resolution = unit;
	return true;
}

enum loss_kind scan_loss_kind(char **at)
{
	static const char *const kinds[LOSS_KINDS] = { "itt",	 "sched", "process",
						       "unread", "stack", "tracepoint" };
	enum loss_kind kind = 0;

	while (kind < LOSS_KINDS && !(kinds[kind] && scan_text(at, kinds[kind])))
		kind++;
	return kind;
}

enum value_type parse_number(const char *text, u64 *bits)
{
	char *end;
	double real;

	errno = 0;
	*bits = *text == '-' ? (u64)strtoll(text, &end, 10) : strtoull(text, &end, 10);
	if (end != text && !*end && !errno)
		return *text == '-' ? VALUE_S64 : VALUE_U64;
	real = strtod(text, &end);
	memcpy(bits, &real, sizeof(real));
	return end != text && !*end ? VALUE_DOUBLE : VALUE_BLOB;
}

char *find_last(char *text, const char *wanted)
{
	size_t length = strlen(wanted);

	for (char *at = text + strlen(text); (at = memrchr(text, *wanted, at - text));)
		if (!strncmp(at, wanted, length))
			return at;
	return NULL;
}

/* 0 if they are not all hex digits. */
static u32 hex_value(const char *digits, int count)
{
	u32 value = 0;

	for (int i = 0; i < count; i++) {
		if (!isxdigit((u8)digits[i]))
			return 0;
		value = value << 4 | (is_digit(digits[i]) ? digits[i] - '0' : (digits[i] & 7) + 9);
	}
	return value;
}

static char *put_utf8(char *to, u32 code)
{
	if (code >= 0x800) {
		*to++ = (char)(0xe0 | code >> 12);
		*to++ = (char)(0x80 | (code >> 6 & 0x3f));
	} else if (code >= 0x80) {
		*to++ = (char)(0xc0 | code >> 6);
	}
	*to++ = (char)(code < 0x80 ? code : 0x80 | (code & 0x3f));
	return to;
}

char *unescape(char *text)
{
	char *to = strchr(text, '\\');
	const char *from = to;

	if (!to)
		return text;
	while (*from) {
		int letter = *from == '\\' ? from[1] : 0;
		u32 code;

		if (letter == 'n' || letter == 'r' || letter == 't') {
			*to++ = (char)(letter == 'n' ? '\n' : letter == 'r' ? '\r' : '\t');
			from += 2;
		} else if (letter == 'x' && (code = hex_value(from + 2, 2))) {
			*to++ = (char)code;
			from += 4;
		} else if (letter == 'u' && (code = hex_value(from + 2, 4))) {
			to = put_utf8(to, code);
			from += 6;
		} else {
			*to++ = *from++;
		}
	}
	*to = '\0';
	return text;
}

char *known_name(char *name)
{
	if (*name == '<' && !strcmp(name + 1 + strspn(name + 1, ".0123456789"), ">"))
		return NULL;
	return unescape(name);
}
