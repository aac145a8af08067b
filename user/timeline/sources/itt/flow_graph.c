// SPDX-License-Identifier: BSD-3-Clause
/*
 * Names for the parts of a TBB flow graph. Graphs, nodes and ports are task groups, named by their
 * type until metadata renames them. Each task is named "body", and its id is a child of its node.
 */
#include "timeline/sources/itt/flow_graph.h"

#define FLOW_DOMAIN "tbb.flow"
#define EVENT_PREFIX "FGA::DATAID::"
#define MAX_FLOW_PARTS 262144
#define MAX_PART_NAME 512
/* Programs put the number of a message in an event's text, and a name is kept for ever. */
#define MAX_EVENT_NAMES 1024

static u64 key_of(const struct entity_id *id)
{
	return hash_bytes(id, sizeof(*id));
}

static bool is_flow(const struct long_event *event)
{
	return strcmp(event->edge.label->domain, FLOW_DOMAIN) == 0;
}

static bool has_name(const struct long_event *event, const char *name)
{
	return strcmp(event->edge.label->name, name) == 0;
}

static struct flow_part *make_part(struct model *model, const struct long_event *event)
{
	struct map *parts = &event->image->flow_parts;
	u64 key = key_of(&event->edge.id);

	if (parts->count < MAX_FLOW_PARTS || map__get(parts, key))
		return map__get_or_make(parts, key, sizeof(struct flow_part));
	model__note(model, ANOMALY_UNNAMED);
	return NULL;
}

void flow_graph__note_group(struct model *model, const struct long_event *event)
{
	struct flow_part *part = is_flow(event) ? make_part(model, event) : NULL;

	if (part)
		*part = (struct flow_part){ key_of(&event->edge.parent_id),
					    event->edge.label->name };
}

void flow_graph__note_relation(struct model *model, const struct long_event *event)
{
	struct flow_part *part = event->detail == RELATION_CHILD_OF && is_flow(event)
					 ? make_part(model, event)
					 : NULL;

	if (part)
		part->parent = key_of(&event->edge.parent_id);
}

const struct label *flow_graph__label(struct model *model, const struct long_event *event,
				      const struct entity_id *id)
{
	const struct map *parts = &event->image->flow_parts;
	const struct flow_part *part, *parent;
	const char *name;

	part = parts->count && is_flow(event) ? map__get(parts, key_of(id)) : NULL;
	if (!part)
		return NULL;
	parent = map__get(parts, part->parent);
	name = part->name;
	if (parent && parent->name && !name)
		name = parent->name;
	else if (parent && parent->name &&
		 (!strncmp(name, "input_port_", 11) || !strncmp(name, "output_port_", 12)))
		name = names__format(model, "%s.%s", parent->name, name);
	return name ? names__label(model, event->edge.label->domain, name) : NULL;
}

const struct label *flow_graph__task_label(struct model *model, const struct long_event *event)
{
	return event->image->flow_parts.count && has_name(event, "body")
		       ? flow_graph__label(model, event, &event->edge.id)
		       : NULL;
}

static void rename_part(struct model *model, const struct long_event *event, struct point *metadata)
{
	struct flow_part *part = make_part(model, event);

	if (!part)
		return;
	model->summary.anomalies[ANOMALY_TRUNCATED_NAME] += event->size > MAX_PART_NAME;
	part->name = names__text(model, event->payload, MIN(event->size, MAX_PART_NAME));
	metadata->id_label = names__label(model, metadata->label->domain, part->name);
}

/* A profiling::event becomes a marker, and metadata of the task that emitted it. */
static void show_user_event(struct model *model, const struct long_event *event,
			    struct point *metadata)
{
	struct map *known = &event->image->flow_events;
	struct value *text = &metadata->value;
	struct point marker;
	const struct label *label;
	u64 key;

	if (text->count >= strlen(EVENT_PREFIX) &&
	    !memcmp(text->data, EVENT_PREFIX, strlen(EVENT_PREFIX))) {
		text->data = (const char *)text->data + strlen(EVENT_PREFIX);
		text->count -= strlen(EVENT_PREFIX);
	}
	key = hash_bytes(text->data, text->count);
	label = map__get(known, key);
	if (!label && known->count < MAX_EVENT_NAMES) {
		label = names__label(model, metadata->label->domain,
				     names__text(model, text->data, text->count));
		map__put(known, key, (void *)label);
	}
	model->summary.anomalies[ANOMALY_UNNAMED] += !label;
	metadata->id = (struct entity_id){};
	marker = long_event__point(event, POINT_MARKER);
	marker.label = label ?: metadata->label;
	marker.scope = SCOPE_THREAD;
	marker.id = metadata->id;
	points__show(model, &marker);
}

void flow_graph__note_text(struct model *model, const struct long_event *event,
			   struct point *metadata)
{
	if (!is_flow(event))
		return;
	if (has_name(event, "object_name"))
		rename_part(model, event, metadata);
	else if (has_name(event, "user_event"))
		show_user_event(model, event, metadata);
}
