// SPDX-License-Identifier: BSD-3-Clause
/* Events that carry values: metadata, stacks, counters and histograms. */
#include "timeline/model/links.h"
#include "timeline/model/pairing.h"
#include "timeline/sources/itt/flow_graph.h"
#include "timeline/sources/itt/interpret.h"

static bool is_number(u32 type)
{
	return type >= VALUE_U64 && type <= VALUE_DOUBLE;
}

static struct value text_value(const char *text)
{
	return (struct value){ .type = VALUE_TEXT, .count = strlen(text), .data = text };
}

/* `target` may be NULL. */
static void show_metadata(struct model *model, struct point *point, struct span_node *target)
{
	if (target) {
		spans__add_argument(model, target, point->label->name, &point->value);
		point->span = &target->span;
	}
	points__show(model, point);
}

bool on_metadata(struct model *model, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_METADATA);
	struct span_node *target = NULL;

	if (event->detail >> 4 > SCOPE_TASK ||
	    !long_event__value(event, event->detail & 0xf, &point.value))
		return false;
	point.scope = event->detail >> 4;
	if (event->flags & EVENT_HAS_TASKS_ID) {
		target = pairing__find(model, event->edge.thread, &point.id);
		if (target)
			point.id = event->edge.id = target->span.id;
	}
	if (point.value.type == VALUE_TEXT)
		flow_graph__note_text(model, event, &point);
	if (!target && (point.scope == SCOPE_UNKNOWN || point.scope == SCOPE_TASK))
		target = pairing__find(model, event->edge.thread, &point.id);
	if (!target && model->shows_links && !entity_id_is_null(&point.id))
		point.serial = links__find(model, event->edge.thread, &point.id).serial;
	/* Intel SEAPI's counters are made of the very call that adds an argument. */
	if (event->detail == VALUE_DOUBLE && point.value.count == 1 &&
	    entity_id_is_null(&point.id)) {
		struct point sample = point;

		sample.kind = POINT_COUNTER;
		points__show(model, &sample);
		if (!target)
			return true;
	}
	show_metadata(model, &point, target);
	return true;
}

bool on_stack(struct model *model, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_METADATA);
	const struct thread_node *thread = event->edge.thread;
	struct span_node *task = thread->stack->top;
	byte_vec text = {};
	u32 id, at;

	for (at = 0; at + sizeof(id) <= event->size && text.count < EVENT_MAX_PAYLOAD;
	     at += sizeof(id)) {
		const char *name;

		memcpy(&id, (const char *)event->payload + at, sizeof(id));
		name = image__name(model, event->image, id);
		if (at)
			vec_push(&text, '\n');
		vec_append(&text, name, strlen(name));
	}
	vec_push(&text, '\0');
	point.value = text_value((const char *)text.items);
	point.value.truncated = at + sizeof(id) <= event->size;
	model->summary.anomalies[ANOMALY_TRUNCATED_VALUE] += point.value.truncated;
	if (thread->position.last_label)
		point.label = names__label(model, thread->position.last_label->domain,
					   names__format(model, "stack"));
	show_metadata(model, &point,
		      task && task->span.label == thread->position.last_label ? task : NULL);
	vec_free(&text);
	return true;
}

static void show_facts(struct model *model, const struct long_event *event,
		       struct definition *counter)
{
	static const char *const kinds[] = {
		[1] = "name",
		[3] = "device",
		[5] = "units",
		[7] = "pci_address",
		[FIRST_NUMERIC_CONTEXT] = "tid",
		"max",
		"is_bandwidth",
		"is_latency",
		"is_occupancy",
		"is_on_thread",
		"is_absolute",
		"is_cpu_instructions",
		"is_cpu_cycles",
	};
	const struct label *label = event->edge.label;

	vec_for_each(fact, &counter->facts) {
		struct point point = long_event__point(event, POINT_METADATA);
		u64 number = strtoull(fact->text, NULL, 16);

		if (fact->kind >= ARRAY_SIZE(kinds) || !kinds[fact->kind])
			continue;
		point.scope = SCOPE_PROCESS;
		point.label =
			names__label(model, label->domain,
				     names__format(model, "%s.%s", label->name, kinds[fact->kind]));
		point.value =
			fact->kind < FIRST_NUMERIC_CONTEXT
				? text_value(fact->text)
				: (struct value){ .type = VALUE_U64, .count = 1, .data = &number };
		points__show(model, &point);
	}
	vec_free(&counter->facts);
}

bool on_counter(struct model *model, struct long_event *event)
{
	struct definition *counter = map__get(&event->image->definitions, event->name);
	struct point point = long_event__point(event, POINT_COUNTER);

	if (!is_number(event->detail) || !long_event__value(event, event->detail, &point.value))
		return false;
	if (counter && model->is_in_range)
		show_facts(model, event, counter);
	point.value.count = 1;
	point.unit = counter ? counter->unit : NULL;
	event->edge.thread->position.last_label = point.label;
	points__show(model, &point);
	return true;
}

bool on_histogram(struct model *model, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_HISTOGRAM);
	u32 x_type = event->detail & 0xf, y_type = event->detail >> 4;
	u32 count = event->size / (value_type_size(x_type) + value_type_size(y_type));

	if (!is_number(x_type) || !is_number(y_type) || !count)
		return false;
	point.x = (struct value){ .type = x_type, .count = count, .data = event->payload };
	point.value = (struct value){ .type = y_type,
				      .count = count,
				      .data = (const char *)event->payload +
					      (size_t)count * value_type_size(x_type) };
	points__show(model, &point);
	return true;
}
