// SPDX-License-Identifier: BSD-3-Clause
#include "export/otlp_input.h"

#include <ctype.h>
#include <yajl/yajl_tree.h>

#include "export/protobuf.h"
#include "util/units.h"

#define TRACEPARENT_SIZE 55
/* yajl frees its trees by recursion. */
#define MAX_JSON_REPLY (8U << 10)

/* Takes only lower case. Returns whether it was hex. */
static bool parse_hex(const char *text, u8 *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < 2 * size; i++) {
		const char *digit = text[i] ? strchr(digits, text[i]) : NULL;

		if (!digit)
			return false;
		bytes[i / 2] = (i % 2 ? bytes[i / 2] << 4 : 0) | (digit - digits);
	}
	return true;
}

bool parse_traceparent(const char *text, size_t size, struct trace_context *context)
{
	static const struct trace_context none;
	struct trace_context parsed;
	u8 version;

	for (; size && isspace((u8)*text); size--)
		text++;
	while (size && isspace((u8)text[size - 1]))
		size--;
	if (size < TRACEPARENT_SIZE || text[2] != '-' || text[35] != '-' || text[52] != '-' ||
	    !parse_hex(text, &version, 1) || version == 0xff ||
	    !parse_hex(text + 3, parsed.trace_id, sizeof(parsed.trace_id)) ||
	    !parse_hex(text + 36, parsed.span_id, sizeof(parsed.span_id)) ||
	    !parse_hex(text + 53, &parsed.flags, 1))
		return false;
	/* A later version may add fields. */
	if (size > TRACEPARENT_SIZE && (!version || text[TRACEPARENT_SIZE] != '-'))
		return false;
	if (!memcmp(parsed.trace_id, none.trace_id, sizeof(none.trace_id)) ||
	    !memcmp(parsed.span_id, none.span_id, sizeof(none.span_id)))
		return false;
	*context = parsed;
	return true;
}

/* In place, and without the space around it. NULL if it has a control character. */
static char *percent_decode(char *text)
{
	char *start = text + strspn(text, " \t"), *end = start + strlen(start), *to = start;

	while (end > start && isspace((u8)end[-1]))
		*--end = '\0';
	for (const char *from = start; *from; from++, to++) {
		*to = *from;
		if (*from == '%' && isxdigit((u8)from[1]) && isxdigit((u8)from[2])) {
			*to = (char)strtol((char[]){ from[1], from[2], '\0' }, NULL, 16);
			from += 2;
		}
		if (iscntrl((u8)*to))
			return NULL;
	}
	*to = '\0';
	return start;
}

static struct otlp_pair *find_pair(const otlp_pair_vec *pairs, const char *key)
{
	vec_for_each(pair, pairs)
		if (!strcmp(pair->key, key))
			return pair;
	return NULL;
}

static bool add_pair(otlp_pair_vec *pairs, char *item)
{
	char *key = percent_decode(strsep(&item, "=")), *value = item ? percent_decode(item) : NULL;
	struct otlp_pair *pair;

	if (!key || !*key || !value)
		return key && !*key && !item;
	pair = find_pair(pairs, key);
	if (pair) {
		free(pair->value);
		pair->value = xstrdup(value);
	} else {
		vec_push(pairs, (struct otlp_pair){ xstrdup(key), xstrdup(value) });
	}
	return true;
}

bool otlp_pairs__parse(otlp_pair_vec *pairs, const char *text)
{
	char *copy = xstrdup(text), *rest = copy;
	bool is_valid = true;

	while (rest && is_valid)
		is_valid = add_pair(pairs, strsep(&rest, ","));
	free(copy);
	return is_valid;
}

void otlp_pairs__free(otlp_pair_vec *pairs)
{
	vec_for_each(pair, pairs) {
		free(pair->key);
		free(pair->value);
	}
	vec_free(pairs);
}

const char *otlp_pairs__find(const otlp_pair_vec *pairs, const char *key)
{
	const struct otlp_pair *pair = find_pair(pairs, key);

	return pair ? pair->value : NULL;
}

struct byte_range {
	const u8 *at, *end;
};

static u64 take_varint(struct byte_range *rest)
{
	u64 value = 0;

	for (int shift = 0; rest->at < rest->end && shift < 64; shift += 7) {
		value |= (u64)(*rest->at & 0x7f) << shift;
		if (*rest->at++ < 0x80)
			break;
	}
	return value;
}

/* The bytes of a field's value, or none. Replies have only varints, strings and messages. */
static struct byte_range find_field(struct byte_range rest, u32 field, enum proto_wire_type type)
{
	while (rest.at < rest.end) {
		u64 tag = take_varint(&rest);
		const u8 *start = rest.at;
		u64 number = take_varint(&rest);

		if ((tag & 7) == PROTO_LENGTH && number <= (u64)(rest.end - rest.at)) {
			start = rest.at;
			rest.at += number;
		} else if ((tag & 7) != PROTO_VARINT) {
			break;
		}
		if (tag == (field << 3 | type))
			return (struct byte_range){ start, rest.at };
	}
	return (struct byte_range){ rest.end, rest.end };
}

static void parse_protobuf(struct otlp_reply *reply, const byte_vec *body, bool is_success)
{
	enum {
		PARTIAL_SUCCESS = 1,
		REJECTED_SPANS = 1,
		MESSAGE = 2
	};
	struct byte_range all = { body->items, body->items + body->count }, part;

	if (is_success) {
		all = find_field(all, PARTIAL_SUCCESS, PROTO_LENGTH);
		part = find_field(all, REJECTED_SPANS, PROTO_VARINT);
		reply->rejected_spans = take_varint(&part);
	}
	part = find_field(all, MESSAGE, PROTO_LENGTH);
	memcpy(reply->message, part.at,
	       MIN((size_t)(part.end - part.at), sizeof(reply->message) - 1));
}

static void parse_json(struct otlp_reply *reply, const byte_vec *body, bool is_success)
{
	const char *count_path[] = { "partialSuccess", "rejectedSpans", NULL };
	const char *partial_path[] = { "partialSuccess", "errorMessage", NULL };
	const char *status_path[] = { "message", NULL };
	yajl_val tree = yajl_tree_parse((const char *)body->items, NULL, 0);
	yajl_val count = yajl_tree_get(tree, count_path, yajl_t_any);
	yajl_val text = yajl_tree_get(tree, is_success ? partial_path : status_path, yajl_t_string);
	const char *digits = YAJL_IS_NUMBER(count) ? count->u.number.r : YAJL_GET_STRING(count);
	s64 rejected;

	if (digits && parse_integer(digits, 0, INT64_MAX, &rejected))
		reply->rejected_spans = rejected;
	if (text)
		snprintf(reply->message, sizeof(reply->message), "%s", text->u.string);
	yajl_tree_free(tree);
}

struct otlp_reply otlp_reply__parse(const byte_vec *body, bool is_json, bool is_success)
{
	struct otlp_reply reply = {};

	if (body->count && !is_json)
		parse_protobuf(&reply, body, is_success);
	else if (body->count && body->count <= MAX_JSON_REPLY)
		parse_json(&reply, body, is_success);
	return reply;
}
