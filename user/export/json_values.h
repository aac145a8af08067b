/* SPDX-License-Identifier: BSD-3-Clause */
/* The model's numbers and labels in JSON. */
#pragma once

#include "timeline/value.h"
#include "util/json.h"

static inline void json__number(struct json *json, const char *key, struct number number)
{
	if (number.kind == NUMBER_UNSIGNED)
		json__unsigned(json, key, number.as_unsigned);
	else if (number.kind == NUMBER_SIGNED)
		json__signed(json, key, number.as_signed);
	else
		json__real(json, key, number.as_real);
}

/* NULL gives a null domain and name. */
static inline void json__label(struct json *json, const struct label *label)
{
	json__string(json, "domain", label ? label->domain : NULL);
	json__string(json, "name", label ? label->name : NULL);
}
