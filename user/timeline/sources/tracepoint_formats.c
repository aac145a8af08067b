// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/sources/tracepoint_formats.h"

#include "store/records.h"
#include "timeline/sources/tracepoint_layout.h"

/* Several times what a kernel has. */
#define MAX_FORMATS 16384

void tracepoints__deinit(struct tracepoints *tracepoints)
{
	map_for_each(entry, &tracepoints->formats)
		tracepoint_layout__free(((struct tracepoint_format *)entry->value)->layout);
	map__free_values(&tracepoints->formats);
}

bool split_tracepoint_texts(const char *at, size_t size, const char *texts[TRACEPOINT_TEXTS])
{
	const char *end = at + size;

	for (int i = 0; i < TRACEPOINT_TEXTS; i++) {
		texts[i] = at;
		at = memchr(at, '\0', end - at);
		if (!at)
			return false;
		at++;
	}
	return true;
}

bool tracepoints__define(struct tracepoints *tracepoints,
			 const struct record_tracepoint_format *record)
{
	size_t size = record__size(&record->head) - sizeof(*record);
	struct map *formats = &tracepoints->formats;
	struct tracepoint_format *format;

	if (map__get(formats, record->id))
		return true;
	format = xcalloc(1, sizeof(*format) + size);
	memcpy(format->storage, record->texts, size);
	if (formats->count < MAX_FORMATS &&
	    split_tracepoint_texts(format->storage, size, format->texts) &&
	    strlen(format->texts[TEXT_BODY]) <= TRACEPOINT_MAX_SIZE) {
		map__put(formats, record->id, format);
		return true;
	}
	free(format);
	return false;
}

bool tracepoint_format__decode(struct tracepoint_format *format, const u8 *data, size_t size,
			       struct tracepoint_event *event)
{
	if (!format->layout)
		format->layout = tracepoint_layout__new(format->texts[TEXT_BODY]);
	return tracepoint_layout__decode(format->layout, data, size, event);
}

u64 tracepoints__hash(struct tracepoints *tracepoints, const struct record_tracepoint *record)
{
	struct tracepoint_format *format = map__get(&tracepoints->formats, record->format);
	size_t size = MIN(record->size, record__size(&record->head) - sizeof(*record));
	struct tracepoint_event event = {};
	u64 parts[] = { record->format, 0 };

	if (!format || !tracepoint_format__decode(format, record->data, size, &event))
		return record->format ^ hash_bytes(record->data, size);
	for (size_t i = 0; i < event.field_count; i++) {
		const struct value *value = &event.fields[i].value;

		parts[1] = hash_bytes(value->data, value->count * value_type_size(value->type));
		parts[0] = hash_bytes(parts, sizeof(parts));
	}
	return parts[0];
}
