/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes Perfetto's track events and their arguments. */
#pragma once

#include "export/perfetto_packet.h"
#include "timeline/value.h"
#include "util/map.h"

#define FLAG_FRESH_INTERNED 1
#define FLAG_NEEDS_INTERNED 2

enum event_type {
	TYPE_BEGIN = 1,
	TYPE_END = 2,
	TYPE_INSTANT = 3,
	TYPE_COUNTER = 4,
};

/* All zero but for `packets` is an empty one. */
struct events {
	struct packets *packets;
	/* By label; 0 until it is interned. A name's id is its label's index plus 1. */
	VEC(u32) category_ids;
	struct map domains; /* from a domain's address to its category id */
};

struct track_event {
	size_t packet;
	size_t body;
};

/* Adds a text to one of the tables of an open InternedData. */
void put_interned(byte_vec *bytes, u32 table, u64 id, const char *text);
/* Adds the label's texts to the open packet, and returns its category id. */
u32 events__intern(struct events *events, const struct label *label);

/* `label` may be NULL. Further fields go to the bytes of `packets`, until events__end. */
static inline struct track_event events__begin(struct events *events, enum event_type type,
					       u64 track, s64 time, const struct label *label)
{
	struct track_event event = { .packet = packets__begin(events->packets, SEQUENCE_EVENTS,
							      time) };
	byte_vec *bytes = &events->packets->bytes;
	u32 *category = label ? vec_at(&events->category_ids, label->index) : NULL;

	if (label) {
		proto__integer(bytes, PACKET_SEQUENCE_FLAGS, FLAG_NEEDS_INTERNED);
		if (unlikely(!*category))
			*category = events__intern(events, label);
	}
	event.body = proto__begin(bytes, PACKET_TRACK_EVENT);
	proto__integer(bytes, TRACK_EVENT_TYPE, type);
	proto__integer(bytes, TRACK_EVENT_TRACK, track);
	if (label) {
		proto__integer(bytes, TRACK_EVENT_CATEGORY_ID, *category);
		proto__integer(bytes, TRACK_EVENT_NAME_ID, label->index + 1);
	}
	return event;
}

static inline void events__end(struct events *events, struct track_event event)
{
	proto__end(&events->packets->bytes, event.body);
	packets__end(events->packets, event.packet);
}

void events__sample(struct events *events, u64 track, s64 time, struct number number);
void events__free(struct events *events);

/* Names an event that has no label, since it comes from us and not from the program. */
void name_notice(byte_vec *bytes, const char *name);
void annotate(byte_vec *bytes, const char *key, const struct value *value);
/* Numbers, as an array even if there is only one. */
void annotate_array(byte_vec *bytes, const char *key, const struct value *value);
void annotate_text(byte_vec *bytes, const char *key, const char *text);
void annotate_count(byte_vec *bytes, const char *key, u64 count);
void annotate_address(byte_vec *bytes, u64 address);

/* Adds nothing for a null id. */
void annotate_id(byte_vec *bytes, const char *key, const struct entity_id *id);
