// SPDX-License-Identifier: BSD-3-Clause
#include "export/protobuf.h"

void proto__end_long(byte_vec *bytes, size_t body)
{
	size_t size = bytes->count - body;
	u8 length[PROTO_MAX_VARINT];
	size_t extra = proto_encode_varint(length, size) - length - 1;

	vec_reserve(bytes, bytes->count + extra);
	memmove(bytes->items + body + extra, bytes->items + body, size);
	memcpy(bytes->items + body - 1, length, extra + 1);
	bytes->count += extra;
}

void proto__fixed32(byte_vec *bytes, u32 field, u32 value)
{
	u8 *end = mempcpy(proto_tag(bytes, field, PROTO_FIXED32), &value, sizeof(value));

	bytes->count = end - bytes->items;
}

void proto__fixed64(byte_vec *bytes, u32 field, u64 value)
{
	u8 *end = mempcpy(proto_tag(bytes, field, PROTO_FIXED64), &value, sizeof(value));

	bytes->count = end - bytes->items;
}

void proto__double(byte_vec *bytes, u32 field, double value)
{
	u64 bits;

	memcpy(&bits, &value, sizeof(bits));
	proto__fixed64(bytes, field, bits);
}

void proto__escaped(byte_vec *bytes, u32 field, escape_fn *escape, const char *text, size_t size)
{
	size_t body = proto__begin(bytes, field);

	vec_reserve(bytes, body + size * ESCAPE_MAX_GROWTH);
	bytes->count = (u8 *)escape((char *)bytes->items + body, text, size) - bytes->items;
	proto__end(bytes, body);
}

void proto__string(byte_vec *bytes, u32 field, const char *text)
{
	proto__escaped(bytes, field, escape_utf8, text, strlen(text));
}

void proto__move_packed(byte_vec *bytes, u32 field, byte_vec *items)
{
	size_t body;

	if (!items->count)
		return;
	body = proto__begin(bytes, field);
	vec_append(bytes, items->items, items->count);
	proto__end(bytes, body);
	items->count = 0;
}
