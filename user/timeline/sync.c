// SPDX-License-Identifier: BSD-3-Clause
/* Makes waits and holds out of the calls on sync objects. */
#include "timeline/events.h"

#define SYNC_DOMAIN "sync"
#define UNNAMED_OBJECT "User Synchronization" /* as ITT calls it */
#define MAX_SYNC_OBJECTS 262144
#define MAX_OBJECT_NAME 512 /* the collector cuts them shorter still */

struct sync_object {
	const char *name;
	u32 name_id; /* of the entry that named it; UINT32_MAX once an event has */
	bool is_barrier;
	/* Made on first use. */
	const struct label_node *label, *wait_label, *hold_label;
};

static struct sync_object *make_object(struct image *image, u64 address)
{
	return image->sync_objects.count < MAX_SYNC_OBJECTS
		       ? map__get_or_make(&image->sync_objects, address, sizeof(struct sync_object))
		       : map__get(&image->sync_objects, address);
}

void image__name_sync_object(struct image *image, u64 address, u32 id, const char *name)
{
	struct sync_object *object = make_object(image, address);

	if (object && id > object->name_id)
		*object = (struct sync_object){ .name = name, .name_id = id };
}

void image__keep_sync_names(const struct image *image)
{
	map_for_each(entry, &image->sync_objects) {
		struct sync_object *object = entry->value;

		timeline__keep_name(object->name);
		object->label = NULL;
	}
}

static void make_labels(struct timeline *timeline, struct sync_object *object)
{
	struct names *names = &timeline->names;
	const char *domain = names__format(names, SYNC_DOMAIN);
	const char *name = object->name && *object->name
				   ? openmp__name_sync_object(names, object->name)
				   : names__format(names, UNNAMED_OBJECT);

	object->label = timeline__label(timeline, domain, name);
	object->wait_label =
		timeline__label(timeline, domain, names__format(names, "wait %s", name));
	object->hold_label =
		timeline__label(timeline, domain, names__format(names, "hold %s", name));
}

static void rename_object(struct timeline *timeline, const struct long_event *event, u64 address)
{
	struct sync_object *object = make_object(event->image, address);
	const char *name =
		names__text(&timeline->names, (const char *)event->payload + sizeof(address),
			    MIN(event->size - sizeof(address), MAX_OBJECT_NAME));

	if (!object) {
		timeline->summary.anomalies[ANOMALY_UNNAMED]++;
		return;
	}
	if (object->name != name)
		object->label = NULL;
	object->name = name;
	object->name_id = UINT32_MAX;
	if (event->detail != SYNC_RENAME)
		object->is_barrier = event->detail == SYNC_CREATE_BARRIER;
}

static void follow_spans(struct timeline *timeline, const struct long_event *event,
			 const struct sync_object *object, u64 address)
{
	struct span_edge wait = event->edge, hold;

	wait.id = (struct entity_id){ .d1 = address };
	hold = wait;
	wait.kind = SPAN_SYNC_WAIT;
	wait.label = object->wait_label;
	wait.scope = SCOPE_THREAD;
	hold.kind = SPAN_SYNC_HOLD;
	hold.label = object->hold_label;
	/* Runtimes pass signals between threads through addresses that they never declare. */
	if (!object->name)
		hold.scope = SCOPE_THREAD;
	if (event->detail == SYNC_PREPARE)
		timeline__begin_span(timeline, &wait);
	if (event->detail == SYNC_CANCEL || event->detail == SYNC_ACQUIRED)
		timeline__end_span(timeline, &wait);
	if (event->detail == SYNC_ACQUIRED && !object->is_barrier)
		timeline__begin_span(timeline, &hold);
	if (event->detail == SYNC_RELEASING)
		timeline__end_span(timeline, &hold);
}

bool on_sync(struct timeline *timeline, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_SYNC);
	struct sync_object *object, unnamed = {};

	if (event->detail >= SYNC_ACTIONS || !long_event__word(event, 0, &point.address))
		return false;
	if (event->detail <= SYNC_RENAME)
		rename_object(timeline, event, point.address);
	object = make_object(event->image, point.address) ?: &unnamed;
	if (!object->label)
		make_labels(timeline, object);
	point.label = &object->label->label;
	point.detail = event->detail;
	timeline__show_point(timeline, &point);
	follow_spans(timeline, event, object, point.address);
	if (event->detail == SYNC_DESTROY)
		free(map__remove(&event->image->sync_objects, point.address));
	return true;
}
