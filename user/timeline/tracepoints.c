// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/internal.h"
#include "timeline/tracepoint_layout.h"

/* Several times what a kernel has. */
#define MAX_FORMATS 16384

enum {
	TEXT_SYSTEM,
	TEXT_NAME,
	TEXT_BODY,
	TEXTS
};

struct format {
	const char *texts[TEXTS];
	struct tracepoint_layout *layout; /* NULL until it is used */
	const struct label *label;	  /* likewise, and always where a sweep could free it */
	char storage[];
};

void tracepoints__deinit(struct tracepoints *tracepoints)
{
	map_for_each(entry, &tracepoints->formats)
		tracepoint_layout__free(((struct format *)entry->value)->layout);
	map__free_values(&tracepoints->formats);
}

static bool split_texts(const char *at, size_t size, const char *texts[TEXTS])
{
	const char *end = at + size;

	for (int i = 0; i < TEXTS; i++) {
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
	struct format *format;

	if (map__get(formats, record->id))
		return true;
	format = xcalloc(1, sizeof(*format) + size);
	memcpy(format->storage, record->texts, size);
	if (formats->count < MAX_FORMATS && split_texts(format->storage, size, format->texts) &&
	    strlen(format->texts[TEXT_BODY]) <= TRACEPOINT_MAX_SIZE) {
		map__put(formats, record->id, format);
		return true;
	}
	free(format);
	return false;
}

static bool decode(struct format *format, const u8 *data, size_t size,
		   struct tracepoint_event *event)
{
	if (!format->layout)
		format->layout = tracepoint_layout__new(format->texts[TEXT_BODY]);
	return tracepoint_layout__decode(format->layout, data, size, event);
}

u64 tracepoints__hash(struct tracepoints *tracepoints, const struct record_tracepoint *record)
{
	struct format *format = map__get(&tracepoints->formats, record->format);
	size_t size = MIN(record->size, record__size(&record->head) - sizeof(*record));
	struct tracepoint_event event = {};
	u64 parts[] = { record->format, 0 };

	if (!format || !decode(format, record->data, size, &event))
		return record->format ^ hash_bytes(record->data, size);
	for (size_t i = 0; i < event.field_count; i++) {
		const struct value *value = &event.fields[i].value;

		parts[1] = hash_bytes(value->data, value->count * value_type_size(value->type));
		parts[0] = hash_bytes(parts, sizeof(parts));
	}
	return parts[0];
}

static const struct label *label_of(struct timeline *timeline, const char *const texts[TEXTS])
{
	struct names *names = &timeline->names;

	return &timeline__label(timeline,
				names__text(names, texts[TEXT_SYSTEM], TRACEPOINT_MAX_NAME),
				names__text(names, texts[TEXT_NAME], TRACEPOINT_MAX_NAME))
			->label;
}

/* Counts the event, and returns whether the observer wants it. */
static bool begin_event(struct timeline *timeline, struct tracepoint_event *event, u32 pid, u32 tid)
{
	struct thread_node *thread = timeline__find_thread(timeline, pid, tid, event->cpu);

	event->time = timeline->now;
	event->thread = &thread->thread;
	if (!timeline->is_in_range)
		return false;
	timeline->summary.tracepoints++;
	return timeline->observer.tracepoint && thread->process->is_selected;
}

void timeline__play_tracepoint(struct timeline *timeline, const struct record_tracepoint *record,
			       u32 cpu)
{
	struct format *format = map__get(&timeline->tracepoints.formats, record->format);
	const struct tracepoint_common *common = (const void *)record->data;
	struct tracepoint_event event = { .cpu = cpu };

	if (record->size > record__size(&record->head) - sizeof(*record) ||
	    record->size < sizeof(*common)) {
		timeline->summary.anomalies[ANOMALY_MALFORMED]++;
		return;
	}
	if (!format) {
		timeline->summary.anomalies[ANOMALY_UNNAMED]++;
		return;
	}
	if (!begin_event(timeline, &event, record->pid, record->head.tid))
		return;
	event.label = format->label ?: label_of(timeline, format->texts);
	event.is_in_interrupt = common->flags & TRACEPOINT_IN_INTERRUPT;
	if (!timeline->is_live)
		format->label = event.label;
	if (!decode(format, record->data, record->size, &event))
		timeline->summary.anomalies[ANOMALY_MALFORMED]++;
	timeline->observer.tracepoint(timeline->observer.context, &event);
}

void timeline__play_tracepoint_text(struct timeline *timeline,
				    const struct record_tracepoint_text *record, u32 cpu)
{
	struct tracepoint_field field = { .name = "text", .value.type = VALUE_TEXT };
	struct tracepoint_event event = {
		.cpu = cpu, .fields = &field, .field_count = 1, .is_text = true
	};
	const char *texts[TEXTS];

	if (!split_texts(record->texts, record__size(&record->head) - sizeof(*record), texts)) {
		timeline->summary.anomalies[ANOMALY_MALFORMED]++;
		return;
	}
	if (!begin_event(timeline, &event, record->pid, record->head.tid))
		return;
	event.label = label_of(timeline, texts);
	field.value.data = texts[TEXT_BODY];
	field.value.count = strnlen(texts[TEXT_BODY], TRACEPOINT_MAX_SIZE);
	timeline->observer.tracepoint(timeline->observer.context, &event);
}
