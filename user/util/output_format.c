// SPDX-License-Identifier: BSD-3-Clause
/* Numbers and other formatted text, into the buffer of an output. */
#include <math.h>
#include <stdarg.h>

#include "util/log.h"
#include "util/output.h"
#include "util/units.h"

void output__spaces(struct output *out, size_t count)
{
	memset(output__reserve(out, count), ' ', count);
	out->next += count;
}

void output__padded(struct output *out, u64 value, size_t width, char fill)
{
	out->next = put_decimal(output__reserve(out, width + MAX_DIGITS), value, width, fill);
}

void output__unsigned(struct output *out, u64 value)
{
	output__padded(out, value, 0, ' ');
}

void output__signed(struct output *out, s64 value)
{
	if (value < 0)
		output__char(out, '-');
	output__unsigned(out, value < 0 ? -(u64)value : (u64)value);
}

/* Most values are whole or have few decimals, and need no printf. */
static bool put_short_decimal(struct output *out, double value)
{
	const u64 scale = 1000000;
	size_t decimals = 6;
	u64 scaled, fraction;

	if (!(fabs(value) < 1e9))
		return false;
	scaled = llrint(fabs(value) * (double)scale);
	if ((double)scaled / (double)scale != fabs(value))
		return false;
	if (value < 0)
		output__char(out, '-');
	output__unsigned(out, scaled / scale);
	fraction = scaled % scale;
	if (!fraction)
		return true;
	for (; fraction % 10 == 0; decimals--)
		fraction /= 10;
	output__char(out, '.');
	output__padded(out, fraction, decimals, '0');
	return true;
}

void output__real(struct output *out, double value)
{
	char text[32];

	if (put_short_decimal(out, value))
		return;
	snprintf(text, sizeof(text), "%.15g", value);
	if (strtod(text, NULL) != value)
		snprintf(text, sizeof(text), "%.17g", value);
	output__text(out, text);
}

void output__printf(struct output *out, const char *format, ...)
{
	va_list args;
	char *text;
	int size;

	va_start(args, format);
	size = vasprintf(&text, format, args);
	va_end(args);
	if (size < 0)
		out_of_memory();
	output__write(out, text, size);
	free(text);
}
