// SPDX-License-Identifier: BSD-3-Clause
#include "export/perfetto_event.h"

#include "export/words.h"

#define OWN_CATEGORY "seatrace"

void put_interned(byte_vec *bytes, u32 table, u64 id, const char *text)
{
	size_t entry = proto__begin(bytes, table);

	proto__integer(bytes, INTERNED_ENTRY_ID, id);
	proto__string(bytes, INTERNED_ENTRY_TEXT, text);
	proto__end(bytes, entry);
}

u32 events__intern(struct events *events, const struct label *label)
{
	byte_vec *bytes = &events->packets->bytes;
	uintptr_t category = (uintptr_t)map__get(&events->domains, (uintptr_t)label->domain);
	size_t body = proto__begin(bytes, PACKET_INTERNED_DATA);

	if (!category) {
		category = events->domains.count + 1;
		map__put(&events->domains, (uintptr_t)label->domain, (void *)category);
		put_interned(bytes, INTERNED_CATEGORIES, category, label->domain);
	}
	put_interned(bytes, INTERNED_NAMES, label->index + 1, label->name);
	proto__end(bytes, body);
	return category;
}

void events__sample(struct events *events, u64 track, s64 time, struct number number)
{
	byte_vec *bytes = &events->packets->bytes;
	struct track_event event;

	/* They would leave the whole track with no scale to draw it by. */
	if (!number__is_finite(number))
		return;
	event = events__begin(events, TYPE_COUNTER, track, time, NULL);
	if (number.kind == NUMBER_REAL ||
	    (number.kind == NUMBER_UNSIGNED && number.as_unsigned > INT64_MAX))
		proto__double(bytes, TRACK_EVENT_DOUBLE, number__to_double(number));
	else
		proto__integer(bytes, TRACK_EVENT_INTEGER, number.as_signed);
	events__end(events, event);
}

void events__free(struct events *events)
{
	vec_free(&events->category_ids);
	map__free(&events->domains);
}

void name_notice(byte_vec *bytes, const char *name)
{
	proto__string(bytes, TRACK_EVENT_CATEGORY, OWN_CATEGORY);
	proto__string(bytes, TRACK_EVENT_NAME, name);
}

static void put_number(byte_vec *bytes, struct number number)
{
	if (number.kind == NUMBER_UNSIGNED)
		proto__integer(bytes, ANNOTATION_UNSIGNED, number.as_unsigned);
	else if (number.kind == NUMBER_SIGNED)
		proto__integer(bytes, ANNOTATION_SIGNED, number.as_signed);
	else
		proto__double(bytes, ANNOTATION_DOUBLE, number.as_real);
}

static void put_items(byte_vec *bytes, const struct value *value)
{
	for (u32 i = 0; i < value->count; i++) {
		size_t item = proto__begin(bytes, ANNOTATION_ITEMS);

		put_number(bytes, value__number(value, i));
		proto__end(bytes, item);
	}
}

void annotate(byte_vec *bytes, const char *key, const struct value *value)
{
	size_t annotation = proto__begin(bytes, TRACK_EVENT_ANNOTATIONS);

	proto__string(bytes, ANNOTATION_NAME, *key ? key : "value");
	if (!value__is_numeric(value) || !value->count) {
		proto__escaped(bytes, ANNOTATION_STRING,
			       value->type == VALUE_TEXT ? escape_utf8 : escape_hex, value->data,
			       value->count);
	} else if (value->count == 1) {
		put_number(bytes, value__number(value, 0));
	} else {
		put_items(bytes, value);
	}
	proto__end(bytes, annotation);
}

void annotate_text(byte_vec *bytes, const char *key, const char *text)
{
	annotate(bytes, key,
		 &(struct value){ .type = VALUE_TEXT, .count = strlen(text), .data = text });
}

void annotate_count(byte_vec *bytes, const char *key, u64 count)
{
	annotate(bytes, key, &(struct value){ .type = VALUE_U64, .count = 1, .data = &count });
}

void annotate_array(byte_vec *bytes, const char *key, const struct value *value)
{
	size_t annotation;

	if (!value->count)
		return;
	annotation = proto__begin(bytes, TRACK_EVENT_ANNOTATIONS);
	proto__string(bytes, ANNOTATION_NAME, key);
	put_items(bytes, value);
	proto__end(bytes, annotation);
}

void annotate_address(byte_vec *bytes, u64 address)
{
	size_t annotation = proto__begin(bytes, TRACK_EVENT_ANNOTATIONS);

	proto__string(bytes, ANNOTATION_NAME, "address");
	proto__integer(bytes, ANNOTATION_POINTER, address);
	proto__end(bytes, annotation);
}

void annotate_id(byte_vec *bytes, const char *key, const struct entity_id *id)
{
	if (!entity_id_is_null(id))
		annotate_text(bytes, key, format_id(id).text);
}
