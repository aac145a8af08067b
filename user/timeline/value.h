/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads the numbers in a value, whatever their width. */
#pragma once

#include "timeline/model.h"

struct number {
	enum {
		NUMBER_UNSIGNED,
		NUMBER_SIGNED,
		NUMBER_REAL
	} kind;
	union {
		u64 as_unsigned;
		s64 as_signed;
		double as_real;
	};
};

static inline bool value__is_numeric(const struct value *value)
{
	return value->type != VALUE_BLOB && value->type != VALUE_TEXT;
}

/* The value must be numeric, and `index` below its count. */
struct number value__number(const struct value *value, u32 index);
double number__to_double(struct number number);
bool number__is_finite(struct number number);
