/* SPDX-License-Identifier: BSD-3-Clause */
/* Appends protocol-buffer fields to an array of bytes. */
#pragma once

#include "util/text.h"
#include "util/vec.h"

#define PROTO_MAX_VARINT 10

enum proto_wire_type {
	PROTO_VARINT = 0,
	PROTO_FIXED64 = 1,
	PROTO_LENGTH = 2,
	PROTO_FIXED32 = 5,
};

static inline u8 *proto_encode_varint(u8 *to, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = value | 0x80;
	*to++ = value;
	return to;
}

/* Writes a field's tag, and returns room for a varint or a double. */
static inline u8 *proto_tag(byte_vec *bytes, u32 field, enum proto_wire_type type)
{
	vec_reserve(bytes, bytes->count + 2 * (size_t)PROTO_MAX_VARINT);
	return proto_encode_varint(bytes->items + bytes->count, field << 3 | type);
}

/* A negative number goes in sign-extended. */
static inline void proto__integer(byte_vec *bytes, u32 field, u64 value)
{
	u8 *end = proto_encode_varint(proto_tag(bytes, field, PROTO_VARINT), value);

	bytes->count = end - bytes->items;
}

/* One item of a packed array, with no tag. */
static inline void proto__item(byte_vec *bytes, u64 value)
{
	vec_reserve(bytes, bytes->count + PROTO_MAX_VARINT);
	bytes->count = proto_encode_varint(bytes->items + bytes->count, value) - bytes->items;
}

/* Opens a nested message, and returns what proto__end needs to close it. */
static inline size_t proto__begin(byte_vec *bytes, u32 field)
{
	/* One byte is left for the length, which is nearly always enough. */
	u8 *body = proto_tag(bytes, field, PROTO_LENGTH) + 1;

	bytes->count = body - bytes->items;
	return bytes->count;
}

void proto__end_long(byte_vec *bytes, size_t body);

static inline void proto__end(byte_vec *bytes, size_t body)
{
	if (likely(bytes->count - body < 0x80))
		bytes->items[body - 1] = bytes->count - body;
	else
		proto__end_long(bytes, body);
}

void proto__fixed32(byte_vec *bytes, u32 field, u32 value);
void proto__fixed64(byte_vec *bytes, u32 field, u64 value);
void proto__double(byte_vec *bytes, u32 field, double value);
void proto__escaped(byte_vec *bytes, u32 field, escape_fn *escape, const char *text, size_t size);
/* Strings must be UTF-8, so invalid bytes are replaced. */
void proto__string(byte_vec *bytes, u32 field, const char *text);
/* Writes a packed array unless it is empty, and empties it. */
void proto__move_packed(byte_vec *bytes, u32 field, byte_vec *items);
