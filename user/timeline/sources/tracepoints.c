// SPDX-License-Identifier: BSD-3-Clause
/* The events of any tracepoint. */
#include "timeline/model/lives.h"
#include "timeline/model/names.h"
#include "timeline/sources/hints.h"
#include "timeline/sources/source.h"
#include "timeline/sources/tracepoint_formats.h"

struct tracepoint_events {
	struct source source;
	struct tracepoints formats;
	struct hint_state hints;
};

static const struct label *label_of(struct model *model, const char *const texts[TRACEPOINT_TEXTS])
{

	return names__label(model, names__text(model, texts[TEXT_SYSTEM], TRACEPOINT_MAX_NAME),
			    names__text(model, texts[TEXT_NAME], TRACEPOINT_MAX_NAME));
}

/* Counts the event, and returns whether it is to be shown. */
static bool begin_event(struct tracepoint_events *events, struct tracepoint_event *event, u32 pid,
			u32 tid, const char *name, const char *text)
{
	struct model *model = events->source.model;
	struct thread_node *thread = lives__find_thread(model, pid, tid, event->cpu);

	hints__take(model, &events->hints, thread, name, text);
	event->time = model->now;
	event->thread = &thread->thread;
	if (!model->is_in_range)
		return false;
	model->summary.tracepoints++;
	vec_for_each(observer, &model->observers)
		if (observer->tracepoint)
			return thread->process->is_selected;
	return false;
}

static void on_event(struct tracepoint_events *events, const struct record_tracepoint *record,
		     u32 cpu)
{
	struct model *model = events->source.model;
	struct tracepoint_format *format = map__get(&events->formats.formats, record->format);
	const struct tracepoint_common *common = (const void *)record->data;
	struct tracepoint_event event = { .cpu = cpu };

	if (record->size > record__size(&record->head) - sizeof(*record) ||
	    record->size < sizeof(*common)) {
		model__note(model, ANOMALY_MALFORMED);
		return;
	}
	if (!format) {
		model__note(model, ANOMALY_UNNAMED);
		return;
	}
	if (!begin_event(events, &event, record->pid, record->head.tid, format->texts[TEXT_NAME],
			 ""))
		return;
	event.label = format->label ?: label_of(model, format->texts);
	event.is_in_interrupt = common->flags & TRACEPOINT_IN_INTERRUPT;
	if (!model->is_live)
		format->label = event.label;
	if (!tracepoint_format__decode(format, record->data, record->size, &event))
		model__note(model, ANOMALY_MALFORMED);
	notify(&model->observers, tracepoint, &event);
}

static void on_text(struct tracepoint_events *events, const struct record_tracepoint_text *record,
		    u32 cpu)
{
	struct model *model = events->source.model;
	struct tracepoint_field field = { .name = "text", .value.type = VALUE_TEXT };
	struct tracepoint_event event = {
		.cpu = cpu, .fields = &field, .field_count = 1, .is_text = true
	};
	const char *texts[TRACEPOINT_TEXTS];

	if (!split_tracepoint_texts(record->texts, record__size(&record->head) - sizeof(*record),
				    texts)) {
		model__note(model, ANOMALY_MALFORMED);
		return;
	}
	if (!begin_event(events, &event, record->pid, record->head.tid, texts[TEXT_NAME],
			 texts[TEXT_BODY]))
		return;
	event.label = label_of(model, texts);
	field.value.data = texts[TEXT_BODY];
	field.value.count = strnlen(texts[TEXT_BODY], TRACEPOINT_MAX_SIZE);
	notify(&model->observers, tracepoint, &event);
}

static void play(struct source *source, const struct record *record, u32 cpu)
{
	struct tracepoint_events *events = container_of(source, struct tracepoint_events, source);

	if (record->kind == RECORD_TRACEPOINT)
		on_event(events, (const void *)record, cpu);
	else if (record->kind == RECORD_TRACEPOINT_TEXT)
		on_text(events, (const void *)record, cpu);
	else if (!tracepoints__define(&events->formats, (const void *)record))
		model__note(source->model, ANOMALY_MALFORMED);
}

static void deinit(struct source *source)
{
	tracepoints__deinit(&container_of(source, struct tracepoint_events, source)->formats);
}

const struct source_type tracepoint_source = {
	.size = sizeof(struct tracepoint_events),
	.kinds = KIND(TRACEPOINT_FORMAT) | KIND(TRACEPOINT) | KIND(TRACEPOINT_TEXT),
	.deinit = deinit,
	.play = play,
};
