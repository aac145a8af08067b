// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/value.h"

#include <math.h>

#include <string.h>

struct number value__number(const struct value *value, u32 index)
{
	size_t size = value_type_size(value->type);
	union {
		u64 bits;
		s64 as_s64;
		s32 as_s32;
		s16 as_s16;
		float as_float;
		double as_double;
	} raw = {};

	memcpy(&raw, (const char *)value->data + index * size, size);
	switch (value->type) {
	case VALUE_S64:
		return (struct number){ .kind = NUMBER_SIGNED, .as_signed = raw.as_s64 };
	case VALUE_S32:
		return (struct number){ .kind = NUMBER_SIGNED, .as_signed = raw.as_s32 };
	case VALUE_S16:
		return (struct number){ .kind = NUMBER_SIGNED, .as_signed = raw.as_s16 };
	case VALUE_FLOAT:
		return (struct number){ .kind = NUMBER_REAL, .as_real = raw.as_float };
	case VALUE_DOUBLE:
		return (struct number){ .kind = NUMBER_REAL, .as_real = raw.as_double };
	default:
		return (struct number){ .kind = NUMBER_UNSIGNED, .as_unsigned = raw.bits };
	}
}

double number__to_double(struct number number)
{
	if (number.kind == NUMBER_REAL)
		return number.as_real;
	return number.kind == NUMBER_SIGNED ? (double)number.as_signed : (double)number.as_unsigned;
}

bool number__is_finite(struct number number)
{
	return number.kind != NUMBER_REAL || isfinite(number.as_real);
}
