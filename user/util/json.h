/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Writes JSON. A `key` is text of our own, or NULL for an item of an array and at the top.
 * It is all inline so that each constant key becomes a few stores.
 */
#pragma once

#include <math.h>

#include "util/output.h"

struct json {
	struct output *out;
	bool needs_comma;
};

static inline __attribute__((always_inline)) void json__key(struct json *json, const char *key)
{
	size_t size = key ? strlen(key) : 0;
	char *to = output__reserve(json->out, size + sizeof(",\"\":"));

	if (json->needs_comma)
		*to++ = ',';
	if (key) {
		*to++ = '"';
		to = mempcpy(to, key, size);
		*to++ = '"';
		*to++ = ':';
	}
	json->out->next = to;
	json->needs_comma = true;
}

/* `bracket` is '{' or '['. */
static inline void json__open(struct json *json, const char *key, char bracket)
{
	json__key(json, key);
	output__char(json->out, bracket);
	json->needs_comma = false;
}

static inline void json__close(struct json *json, char bracket)
{
	output__char(json->out, bracket);
	json->needs_comma = true;
}

/* Closes the outermost object and its line. Another may follow. */
static inline void json__end_line(struct json *json)
{
	output__text(json->out, "}\n");
	json->needs_comma = false;
}

static inline void json__null(struct json *json, const char *key)
{
	json__key(json, key);
	output__text(json->out, "null");
}

static inline void json__bool(struct json *json, const char *key, bool value)
{
	json__key(json, key);
	output__text(json->out, value ? "true" : "false");
}

static inline void json__unsigned(struct json *json, const char *key, u64 value)
{
	json__key(json, key);
	output__unsigned(json->out, value);
}

static inline void json__signed(struct json *json, const char *key, s64 value)
{
	json__key(json, key);
	output__signed(json->out, value);
}

/* JSON has no NaN and no infinity: they become null. */
static inline void json__real(struct json *json, const char *key, double value)
{
	json__key(json, key);
	if (isfinite(value))
		output__real(json->out, value);
	else
		output__text(json->out, "null");
}

/* `escape` is escape_json or escape_hex. */
static inline void json__bytes(struct json *json, const char *key, escape_fn *escape,
			       const char *data, size_t size)
{
	json__key(json, key);
	output__char(json->out, '"');
	output__escaped(json->out, escape, data, size);
	output__char(json->out, '"');
}

/* NULL becomes null. */
static inline void json__string(struct json *json, const char *key, const char *text)
{
	if (text)
		json__bytes(json, key, escape_json, text, strlen(text));
	else
		json__null(json, key);
}
