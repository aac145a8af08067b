// SPDX-License-Identifier: BSD-3-Clause
#include "util/units.h"

#include <time.h>

#include <ctype.h>
#include <strings.h>

struct unit {
	const char *suffix;
	u64 scale;
};

/* A decimal number as whole + fraction / divisor, so that no digit is lost to a double. */
struct decimal {
	u64 whole;
	u64 fraction;
	u64 divisor;
};

bool parse_integer(const char *text, s64 min, s64 max, s64 *value)
{
	char *end;
	s64 parsed;

	if (!isdigit((u8)text[*text == '-']))
		return false;
	errno = 0;
	parsed = strtoll(text, &end, 10);
	if (errno || *end || parsed < min || parsed > max)
		return false;
	*value = parsed;
	return true;
}

/* Returns the suffix that follows the number, or NULL. */
static const char *parse_decimal(const char *text, struct decimal *number)
{
	*number = (struct decimal){ .divisor = 1 };
	if (!isdigit((u8)text[*text == '.']))
		return NULL;
	for (; isdigit((u8)*text); text++)
		if (__builtin_mul_overflow(number->whole, 10, &number->whole) ||
		    __builtin_add_overflow(number->whole, *text - '0', &number->whole))
			return NULL;
	if (*text == '.') {
		for (text++; isdigit((u8)*text); text++) {
			if (number->divisor > UINT64_MAX / 10)
				continue;
			number->fraction = number->fraction * 10 + (*text - '0');
			number->divisor *= 10;
		}
	}
	/* So that what format_duration and format_size print can be pasted back. */
	return text + (text[0] == ' ' && text[1]);
}

static bool scale_decimal(const struct decimal *number, u64 scale, u64 *value)
{
	unsigned __int128 scaled = (unsigned __int128)number->whole * scale +
				   (unsigned __int128)number->fraction * scale / number->divisor;

	if (scaled > INT64_MAX)
		return false;
	*value = scaled;
	return true;
}

bool parse_duration(const char *text, s64 *ns)
{
	static const struct unit units[] = {
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "\xc2\xb5s", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_S },
		{ "", NS_PER_S },
		{ "m", 60 * NS_PER_S },
		{ "min", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S },
	};
	struct decimal number;
	const char *suffix = parse_decimal(text, &number);

	for (size_t i = 0; suffix && i < ARRAY_SIZE(units); i++)
		if (strcmp(suffix, units[i].suffix) == 0)
			return scale_decimal(&number, units[i].scale, (u64 *)ns);
	return false;
}

bool parse_time_of_day(const char *text, s64 near, s64 *real_ns)
{
	time_t seconds = near / NS_PER_S;
	const char *rest;
	struct tm base, dated;
	s64 fraction = 0;
	int days = 1; /* to try on either side */

	localtime_r(&seconds, &base);
	dated = base;
	rest = strptime(text, "%F", &dated);
	if (rest && (*rest == 'T' || *rest == ' ')) {
		text = rest + 1;
		base = dated;
		days = 0;
	}
	base.tm_sec = 0;
	rest = strptime(text, "%T", &base) ?: strptime(text, "%R", &base);
	if (!rest || base.tm_year < 69 || base.tm_year > 300)
		return false;
	if (*rest) {
		char *number = xasprintf("0%ss", rest);
		bool is_valid = *rest == '.' && rest[strspn(rest, ".0123456789")] == '\0' &&
				parse_duration(number, &fraction);

		free(number);
		if (!is_valid)
			return false;
	}
	for (int day = -days; day <= days; day++) {
		struct tm each = base;
		s64 time;

		each.tm_mday += day;
		each.tm_isdst = -1;
		time = mktime(&each) * NS_PER_S + fraction;
		if (day == -days || llabs(time - near) < llabs(*real_ns - near))
			*real_ns = time;
	}
	return true;
}

bool parse_size(const char *text, u64 *bytes)
{
	static const char prefixes[] = "KMGT";
	struct decimal number;
	const char *suffix = parse_decimal(text, &number), *prefix;
	u64 scale = 1;

	if (!suffix)
		return false;
	prefix = *suffix ? strchr(prefixes, toupper((u8)*suffix)) : NULL;
	if (prefix) {
		scale <<= 10 * (prefix - prefixes + 1);
		suffix += strcasecmp(suffix + 1, "iB") == 0 ? 2 : 1;
	}
	return (!*suffix || strcasecmp(suffix, "B") == 0) && scale_decimal(&number, scale, bytes);
}

static size_t count_digits(u64 value)
{
	size_t count = 1;

	for (; value >= 10000; value /= 10000)
		count += 4;
	return count + (value >= 10) + (value >= 100) + (value >= 1000);
}

char *put_decimal(char *to, u64 value, size_t width, char fill)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";
	size_t count = count_digits(value);
	char *end = to + MAX(count, width), *first = end;

	for (; count >= 2; count -= 2, value /= 100) {
		first -= 2;
		memcpy(first, pairs + value % 100 * 2, 2);
	}
	if (count)
		*--first = (char)('0' + value);
	while (first > to)
		*--first = fill;
	return end;
}

/* Writes `scaled` / 10^decimals. */
static char *put_fixed(char *to, u64 scaled, size_t decimals)
{
	char *end = put_decimal(to, scaled, decimals + 1, '0'), *point = end - decimals;

	if (!decimals)
		return end;
	memmove(point + 1, point, decimals);
	*point = '.';
	return end + 1;
}

struct formatted format_duration(s64 ns)
{
	static const char *const suffixes[] = { " ns", " us", " ms", " s" };
	u64 size = ns < 0 ? -(u64)ns : (u64)ns, step = 1;
	struct formatted result = { "-" };
	size_t dropped = 0, unit;

	/* Round to three digits, but no further than to whole seconds. */
	for (; size >= 1000 * step - step / 2 && step < NS_PER_S; dropped++)
		step *= 10;
	unit = (dropped + 2) / 3;
	stpcpy(put_fixed(result.text + (ns < 0), (size + step / 2) / step, 3 * unit - dropped),
	       suffixes[unit]);
	return result;
}

struct formatted format_share(u64 part, u64 total)
{
	struct formatted result = {};
	u64 tenths = ((unsigned __int128)MIN(part, total) * 1000 + total / 2) / total;

	*put_fixed(result.text, tenths, 1) = '%';
	return result;
}

struct formatted format_size(u64 bytes)
{
	static const char *const suffixes[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	double size = (double)bytes;
	struct formatted result;
	size_t unit = 0;

	for (; size >= 1023.95 && unit + 1 < ARRAY_SIZE(suffixes); unit++)
		size /= 1024;
	snprintf(result.text, sizeof(result.text), "%.*f %s", unit ? 1 : 0, size, suffixes[unit]);
	return result;
}

struct formatted format_count(u64 count)
{
	struct formatted result = {};
	char digits[MAX_DIGITS], *to = result.text;
	size_t length = put_decimal(digits, count, 0, ' ') - digits;

	for (size_t i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*to++ = ',';
		*to++ = digits[i];
	}
	return result;
}
