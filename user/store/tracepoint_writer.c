// SPDX-License-Identifier: BSD-3-Clause
#include "store/tracepoint_writer.h"

#include "util/map.h"
#include "util/vec.h"

static void append_text(byte_vec *bytes, const char *text, size_t limit)
{
	size_t length = strnlen(text, limit);

	vec_append(bytes, text, length);
	vec_push(bytes, '\0');
}

/* `bytes` begin with a record, which gets its padding and its length here. They are freed. */
static int add(struct chunk_builder *builder, byte_vec *bytes)
{
	struct record *record;
	int err;

	while (bytes->count % 8)
		vec_push(bytes, 0);
	record = (struct record *)bytes->items;
	record->words = bytes->count / 8;
	err = chunk_builder__add(builder, record);
	vec_free(bytes);
	return err;
}

int write_tracepoint_format(struct chunk_builder *definitions, const char *system, const char *name,
			    const char *format, u64 *id)
{
	struct record_tracepoint_format record = { .head.kind = RECORD_TRACEPOINT_FORMAT };
	byte_vec bytes = {};

	vec_append(&bytes, &record, sizeof(record));
	append_text(&bytes, system, TRACEPOINT_MAX_NAME);
	append_text(&bytes, name, TRACEPOINT_MAX_NAME);
	append_text(&bytes, format, TRACEPOINT_MAX_SIZE);
	*id = lasting_hash(bytes.items + sizeof(record), bytes.count - sizeof(record));
	((struct record_tracepoint_format *)bytes.items)->id = *id;
	return add(definitions, &bytes);
}

int write_tracepoint(struct chunk_builder *events, struct tracepoint_origin origin, u64 format,
		     const void *data, size_t size)
{
	struct record_tracepoint record = {
		.head = { .kind = RECORD_TRACEPOINT, .tid = origin.tid, .time = origin.time },
		.format = format,
		.pid = origin.pid,
		.size = MIN(size, TRACEPOINT_MAX_SIZE),
	};
	byte_vec bytes = {};

	vec_reserve(&bytes, sizeof(record) + record.size + 8);
	vec_append(&bytes, &record, sizeof(record));
	vec_append(&bytes, data, (size_t)record.size);
	return add(events, &bytes);
}

int write_tracepoint_text(struct chunk_builder *events, struct tracepoint_origin origin,
			  const char *system, const char *name, const char *text)
{
	struct record_tracepoint_text record = {
		.head = { .kind = RECORD_TRACEPOINT_TEXT, .tid = origin.tid, .time = origin.time },
		.pid = origin.pid,
	};
	byte_vec bytes = {};

	vec_append(&bytes, &record, sizeof(record));
	append_text(&bytes, system, TRACEPOINT_MAX_NAME);
	append_text(&bytes, name, TRACEPOINT_MAX_NAME);
	append_text(&bytes, text, TRACEPOINT_MAX_SIZE);
	return add(events, &bytes);
}
