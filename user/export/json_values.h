/* SPDX-License-Identifier: BSD-3-Clause */
/* The model's numbers, values, labels and threads in JSON. */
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

static inline void json__numbers(struct json *json, const char *key, const struct value *value)
{
	json__open(json, key, '[');
	for (u32 i = 0; i < value->count; i++)
		json__number(json, NULL, value__number(value, i));
	json__close(json, ']');
}

/* A string, which for a blob is in hex; a number; or an array of numbers. */
static inline void json__value(struct json *json, const char *key, const struct value *value)
{
	if (!value__is_numeric(value))
		json__bytes(json, key, value->type == VALUE_TEXT ? escape_json : escape_hex,
			    value->data, value->count);
	else if (value->count == 1)
		json__number(json, key, value__number(value, 0));
	else
		json__numbers(json, key, value);
}

/* NULL gives a null domain and name. */
static inline void json__label(struct json *json, const struct label *label)
{
	json__string(json, "domain", label ? label->domain : NULL);
	json__string(json, "name", label ? label->name : NULL);
}

/* NULL gives ids of 0 and an empty name. */
static inline void json__thread(struct json *json, const struct thread *thread)
{
	json__unsigned(json, "pid", thread ? thread->process->pid : 0);
	json__unsigned(json, "tid", thread ? thread->tid : 0);
	json__string(json, "thread", thread ? thread->name : "");
}
