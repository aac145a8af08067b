// SPDX-License-Identifier: BSD-3-Clause
#include "export/otlp_message.h"

#include <math.h>

#include "export/protobuf.h"
#include "util/units.h"

// clang-format off
enum {
	PAIR_KEY = 1, PAIR_VALUE = 2,
	ANY_STRING = 1, ANY_BOOL = 2, ANY_INT = 3, ANY_DOUBLE = 4, ANY_ARRAY = 5,
	ARRAY_VALUES = 1,
};
// clang-format on

static void put(struct otlp_message *message, const char *text)
{
	vec_append(&message->bytes, text, strlen(text));
}

/* What has been written tells whether a comma is due. */
static void put_key(struct otlp_message *message, const char *key)
{
	byte_vec *bytes = &message->bytes;
	u8 last = bytes->count ? bytes->items[bytes->count - 1] : '{';

	if (last != '{' && last != '[')
		vec_push(bytes, ',');
	if (!key)
		return;
	vec_push(bytes, '"');
	put(message, key);
	put(message, "\":");
}

static void put_string(struct otlp_message *message, const char *key, escape_fn *escape,
		       const char *text, size_t size)
{
	byte_vec *bytes = &message->bytes;

	put_key(message, key);
	vec_push(bytes, '"');
	vec_reserve(bytes, bytes->count + size * ESCAPE_MAX_GROWTH);
	bytes->count = (u8 *)escape((char *)bytes->items + bytes->count, text, size) - bytes->items;
	vec_push(bytes, '"');
}

/* In JSON, numbers of 64 bits are strings. */
static void put_integer(struct otlp_message *message, const char *key, const char *before,
			u64 digits, const char *after)
{
	char text[MAX_DIGITS + 1];

	*put_decimal(text, digits, 0, ' ') = '\0';
	put_key(message, key);
	put(message, before);
	put(message, text);
	put(message, after);
}

size_t otlp_message__open(struct otlp_message *message, u32 field, const char *key)
{
	if (!message->is_json)
		return proto__begin(&message->bytes, field);
	put_key(message, key);
	put(message, "{");
	return 0;
}

void otlp_message__close(struct otlp_message *message, size_t opened)
{
	if (message->is_json)
		put(message, "}");
	else
		proto__end(&message->bytes, opened);
}

void otlp_message__open_list(struct otlp_message *message, const char *key)
{
	if (!message->is_json)
		return;
	put_key(message, key);
	put(message, "[");
}

void otlp_message__close_list(struct otlp_message *message)
{
	if (message->is_json)
		put(message, "]");
}

void otlp_message__append(struct otlp_message *message, const void *fields, size_t size)
{
	if (message->is_json)
		put_key(message, NULL);
	vec_append(&message->bytes, fields, size);
}

static void add_text(struct otlp_message *message, u32 field, const char *key, const char *text,
		     size_t size)
{
	if (message->is_json)
		put_string(message, key, escape_json, text, size);
	else
		proto__escaped(&message->bytes, field, escape_utf8, text, size);
}

void otlp_message__text(struct otlp_message *message, u32 field, const char *key, const char *text)
{
	add_text(message, field, key, text, strlen(text));
}

void otlp_message__id(struct otlp_message *message, u32 field, const char *key, const void *id,
		      size_t size)
{
	size_t opened;

	if (message->is_json) {
		put_string(message, key, escape_hex, id, size);
		return;
	}
	opened = proto__begin(&message->bytes, field);
	vec_append(&message->bytes, id, size);
	proto__end(&message->bytes, opened);
}

void otlp_message__time(struct otlp_message *message, u32 field, const char *key, u64 ns)
{
	if (message->is_json)
		put_integer(message, key, "\"", ns, "\"");
	else
		proto__fixed64(&message->bytes, field, ns);
}

void otlp_message__enum(struct otlp_message *message, u32 field, const char *key, u32 value)
{
	if (message->is_json)
		put_integer(message, key, "", value, "");
	else
		proto__integer(&message->bytes, field, value);
}

void otlp_message__flags(struct otlp_message *message, u32 field, const char *key, u32 flags)
{
	if (message->is_json)
		put_integer(message, key, "", flags, "");
	else
		proto__fixed32(&message->bytes, field, flags);
}

static void add_integer(struct otlp_message *message, s64 number)
{
	if (!message->is_json)
		proto__integer(&message->bytes, ANY_INT, number);
	else if (number < 0)
		put_integer(message, "intValue", "\"-", -(u64)number, "\"");
	else
		put_integer(message, "intValue", "\"", number, "\"");
}

static void add_real(struct otlp_message *message, double real)
{
	char text[32];

	if (!message->is_json) {
		proto__double(&message->bytes, ANY_DOUBLE, real);
		return;
	}
	put_key(message, "doubleValue");
	snprintf(text, sizeof(text), "%.17g", real);
	if (isnan(real))
		put(message, "\"NaN\"");
	else if (isinf(real))
		put(message, real < 0 ? "\"-Infinity\"" : "\"Infinity\"");
	else
		put(message, text);
}

/* OTLP has no unsigned numbers, so one that is too large for a signed one goes as text. */
static void add_number(struct otlp_message *message, struct number number)
{
	char text[MAX_DIGITS];

	if (number.kind == NUMBER_REAL)
		add_real(message, number.as_real);
	else if (number.kind == NUMBER_SIGNED || number.as_signed >= 0)
		add_integer(message, number.as_signed);
	else
		add_text(message, ANY_STRING, "stringValue", text,
			 put_decimal(text, number.as_unsigned, 0, ' ') - text);
}

static void add_numbers(struct otlp_message *message, const struct value *value)
{
	size_t array = otlp_message__open(message, ANY_ARRAY, "arrayValue");

	otlp_message__open_list(message, "values");
	for (u32 i = 0; i < value->count; i++) {
		size_t item = otlp_message__open(message, ARRAY_VALUES, NULL);

		add_number(message, value__number(value, i));
		otlp_message__close(message, item);
	}
	otlp_message__close_list(message);
	otlp_message__close(message, array);
}

struct attribute {
	size_t pair, value;
};

static struct attribute open_attribute(struct otlp_message *message, u32 field, const char *name)
{
	size_t pair = otlp_message__open(message, field, NULL);

	otlp_message__text(message, PAIR_KEY, "key", name);
	return (struct attribute){ pair, otlp_message__open(message, PAIR_VALUE, "value") };
}

static void close_attribute(struct otlp_message *message, struct attribute attribute)
{
	otlp_message__close(message, attribute.value);
	otlp_message__close(message, attribute.pair);
}

void otlp_attribute__value(struct otlp_message *message, u32 field, const char *name,
			   const struct value *value)
{
	struct attribute attribute = open_attribute(message, field, name);

	if (value->type == VALUE_TEXT)
		add_text(message, ANY_STRING, "stringValue", value->data,
			 strnlen(value->data, value->count));
	else if (value->type == VALUE_BLOB && message->is_json)
		put_string(message, "stringValue", escape_hex, value->data, value->count);
	else if (value->type == VALUE_BLOB)
		proto__escaped(&message->bytes, ANY_STRING, escape_hex, value->data, value->count);
	else if (value->count == 1)
		add_number(message, value__number(value, 0));
	else
		add_numbers(message, value);
	close_attribute(message, attribute);
}

void otlp_attribute__text(struct otlp_message *message, u32 field, const char *name,
			  const char *text)
{
	if (text)
		otlp_attribute__value(message, field, name,
				      &(struct value){ VALUE_TEXT, strlen(text), text });
}

void otlp_attribute__integer(struct otlp_message *message, u32 field, const char *name, s64 number)
{
	struct attribute attribute = open_attribute(message, field, name);

	add_integer(message, number);
	close_attribute(message, attribute);
}

void otlp_attribute__true(struct otlp_message *message, u32 field, const char *name)
{
	struct attribute attribute = open_attribute(message, field, name);

	if (message->is_json)
		put(message, "\"boolValue\":true");
	else
		proto__integer(&message->bytes, ANY_BOOL, true);
	close_attribute(message, attribute);
}
