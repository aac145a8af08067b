// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/arguments.h"

#include <ctype.h>

#define FORMATTED_KEY "text"
#define ONEDNN_DOMAIN "dnnl::"

void output__number(struct output *out, struct number number)
{
	if (number.kind == NUMBER_UNSIGNED)
		output__unsigned(out, number.as_unsigned);
	else if (number.kind == NUMBER_SIGNED)
		output__signed(out, number.as_signed);
	else
		output__real(out, number.as_real);
}

void output__value(struct output *out, const struct value *value)
{
	if (value->type == VALUE_TEXT) {
		output__write(out, value->data, strnlen(value->data, value->count));
	} else if (value->type == VALUE_BLOB) {
		output__escaped(out, escape_hex, value->data, value->count);
	} else {
		for (u32 i = 0; i < value->count; i++) {
			output__text(out, i ? "," : "");
			output__number(out, value__number(value, i));
		}
	}
}

/* Finds KEY=VALUE or KEY=[VALUE]. Brackets are how ITT marks what to group by. */
static bool write_field(struct output *out, const char *text, const char *end, const char *key)
{
	size_t size = strlen(key);

	for (const char *at = text; (at = memmem(at, end - at, key, size)); at++) {
		const char *value = at + size, *stop;
		bool is_bracketed;

		if (value == end || *value++ != '=' ||
		    (at > text && (isalnum((u8)at[-1]) || at[-1] == '_')))
			continue;
		is_bracketed = value < end && *value == '[';
		value += is_bracketed;
		for (stop = value; stop < end && !strchr(is_bracketed ? "]" : " ,;", *stop);)
			stop++;
		output__write(out, value, stop - value);
		return true;
	}
	return false;
}

/* oneDNN sends the line that its verbose mode prints, whose last field is the problem's sizes. */
static void write_shape(struct output *out, const char *text, const char *end)
{
	const char *comma = memrchr(text, ',', end - text), *shape = comma ? comma + 1 : text;

	output__write(out, shape, end - shape);
}

static bool write_from_text(struct output *out, const struct span *span, const struct value *value,
			    const char *key)
{
	const char *text = value->data, *end = text + strnlen(text, value->count);

	if (write_field(out, text, end, key))
		return true;
	if (strcmp(key, "shape") != 0 ||
	    strncmp(span->label->domain, ONEDNN_DOMAIN, strlen(ONEDNN_DOMAIN)) != 0)
		return false;
	/*
	 * A line that was cut has lost its last field. What is left still tells primitives apart.
	 */
	if (value->truncated)
		output__value(out, value);
	else
		write_shape(out, text, end);
	return true;
}

bool write_argument(struct output *out, const struct span *span, const char *key)
{
	const struct argument *argument, *latest = NULL;

	for (argument = span->arguments; argument; argument = argument->next)
		if (strcmp(argument->key, key) == 0)
			latest = argument;
	if (latest) {
		output__value(out, &latest->value);
		return true;
	}
	for (argument = span->arguments; argument; argument = argument->next)
		if (argument->value.type == VALUE_TEXT &&
		    strcmp(argument->key, FORMATTED_KEY) == 0 &&
		    write_from_text(out, span, &argument->value, key))
			return true;
	return false;
}

#define MAX_COPIED_ARGUMENTS 16
#define MAX_COPIED_BYTES 1024

static struct value cut_value(struct value value)
{
	u32 most = MAX_COPIED_BYTES / value_type_size(value.type);

	value.truncated |= value.count > most;
	value.count = MIN(value.count, most);
	return value;
}

struct argument *arguments__copy(const struct argument *first)
{
	const struct argument *each = first;
	struct argument *copies;
	size_t count = 0, size = 0;
	char *data;

	for (; each && count < MAX_COPIED_ARGUMENTS; each = each->next, count++)
		size += sizeof(*each) +
			(size_t)cut_value(each->value).count * value_type_size(each->value.type);
	if (!count)
		return NULL;
	copies = xmalloc(size);
	data = (char *)(copies + count);
	for (size_t i = 0; i < count; i++, first = first->next) {
		struct value *value = &copies[i].value;

		copies[i] = (struct argument){ i + 1 < count ? &copies[i + 1] : NULL, first->key,
					       cut_value(first->value) };
		value->data = data;
		data = mempcpy(data, first->value.data,
			       (size_t)value->count * value_type_size(value->type));
	}
	return copies;
}
