// SPDX-License-Identifier: BSD-3-Clause
/* Makes waits and holds out of the calls on sync objects. */
#include "timeline/model/pairing.h"
#include "timeline/model/spins.h"
#include "timeline/model/states.h"
#include "timeline/model/threads.h"
#include "timeline/sources/itt/interpret.h"
#include "timeline/sources/itt/openmp.h"

#define SYNC_DOMAIN "sync"
#define UNNAMED_OBJECT "User Synchronization" /* as ITT calls it */
#define MAX_OBJECT_NAME 512		      /* the collector cuts them shorter still */

static void make_labels(struct model *model, struct sync_object *object)
{
	const char *domain = names__format(model, SYNC_DOMAIN);
	const char *name = object->name && *object->name
				   ? openmp__name_sync_object(model, object->name)
				   : names__format(model, UNNAMED_OBJECT);

	object->label = names__label(model, domain, name);
	object->wait_label = names__label(model, domain, names__format(model, "wait %s", name));
	object->hold_label = names__label(model, domain, names__format(model, "hold %s", name));
}

static void rename_object(struct model *model, const struct long_event *event, u64 address)
{
	struct sync_object *object = image__sync_object(event->image, address);
	const char *name = names__text(model, (const char *)event->payload + sizeof(address),
				       MIN(event->size - sizeof(address), MAX_OBJECT_NAME));

	if (!object) {
		model__note(model, ANOMALY_UNNAMED);
		return;
	}
	if (object->name != name)
		object->label = NULL;
	object->name = name;
	object->name_id = UINT32_MAX;
	if (event->detail != SYNC_RENAME)
		object->is_barrier = event->detail == SYNC_CREATE_BARRIER;
}

/* A spin is ended by whoever released the lock last. */
static void note_holder(struct model *model, const struct long_event *event,
			struct sync_object *object)
{
	struct thread *thread = &event->edge.thread->thread;
	const struct thread_node *releaser;

	if (event->detail == SYNC_RELEASING) {
		object->holder_tid = 0;
		object->releaser_tid = thread->tid;
		object->released_at = event->edge.time;
	} else if (event->detail == SYNC_ACQUIRED && !object->is_barrier) {
		releaser = object->holder_tid ? NULL : threads__by_tid(model, object->releaser_tid);
		if (releaser && thread->stretch.reason == REASON_SPIN)
			thread->stretch.waker = &releaser->thread;
		/* Runtimes pass signals through addresses that they never declare or release. */
		object->holder_tid = object->name ? thread->tid : 0;
	}
}

/* If another thread has released what this one had acquired, that was a signal and no hold. */
static void drop_signal(struct model *model, const struct sync_object *object,
			const struct span_edge *hold)
{
	struct span_node *earlier = pairing__find_open(model, hold);

	if (earlier && object->released_at >= earlier->span.start &&
	    object->releaser_tid != hold->thread->thread.tid)
		pairing__drop(model, earlier);
}

static void follow_spans(struct model *model, const struct long_event *event,
			 struct sync_object *object, u64 address)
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
	if (event->detail == SYNC_PREPARE && pairing__begin(model, &wait))
		states__set_sync(model, wait.thread, wait.label,
				 object->holder_tid &&
					 object->holder_tid != wait.thread->thread.tid);
	note_holder(model, event, object);
	if (event->detail == SYNC_CANCEL || event->detail == SYNC_ACQUIRED)
		pairing__end(model, &wait);
	if (event->detail == SYNC_ACQUIRED && !object->name)
		drop_signal(model, object, &hold);
	if (event->detail == SYNC_ACQUIRED && !object->is_barrier)
		pairing__begin(model, &hold);
	if (event->detail == SYNC_RELEASING)
		pairing__end(model, &hold);
}

bool on_sync(struct model *model, struct long_event *event)
{
	struct point point = long_event__point(event, POINT_SYNC);
	struct sync_object *object, unnamed = {};

	if (event->detail >= SYNC_ACTIONS || !long_event__word(event, 0, &point.address))
		return false;
	if (event->detail <= SYNC_RENAME)
		rename_object(model, event, point.address);
	object = image__sync_object(event->image, point.address) ?: &unnamed;
	if (!object->label)
		make_labels(model, object);
	point.label = object->label;
	point.detail = event->detail;
	points__show(model, &point);
	follow_spans(model, event, object, point.address);
	if (event->detail == SYNC_DESTROY)
		free(map__remove(&event->image->sync_objects, point.address));
	return true;
}

static void add_long_hold(struct sync_object *object, struct long_hold hold)
{
	struct long_hold *holds = object->long_holds;

	if (holds->tid == hold.tid && hold.start - holds->end < SPIN_LEAST_NS)
		hold.start = holds->start;
	else
		memmove(holds + 1, holds, sizeof(object->long_holds) - sizeof(*holds));
	*holds = hold;
}

/* The thread that held the lock for most of the spin, or NULL. */
static const struct thread *find_holder(struct model *model, const struct sync_object *object,
					const struct stretch *spin)
{
	for (size_t i = 0; i < ARRAY_SIZE(object->long_holds); i++) {
		const struct long_hold *hold = &object->long_holds[i];
		const struct thread_node *holder;

		if (!hold->tid || hold->tid == spin->thread->tid ||
		    hold->end - MAX(hold->start, spin->start) <= (spin->end - spin->start) / 2)
			continue;
		holder = threads__by_tid(model, hold->tid);
		return holder ? &holder->thread : NULL;
	}
	return NULL;
}

bool on_spin(struct model *model, struct long_event *event)
{
	const struct thread *thread = &event->edge.thread->thread;
	struct stretch spin = { thread, STATE_RUNNING, REASON_SPIN, .end = event->edge.time };
	struct sync_object *object, unnamed = {};
	u64 address, ns;

	if (event->detail > SPIN_HELD || !long_event__word(event, 0, &address) ||
	    !long_event__word(event, 1, &ns))
		return false;
	spin.start = MAX(spin.end - time_from_wire(ns), 0);
	object = image__sync_object(event->image, address) ?: &unnamed;
	if (event->detail == SPIN_HELD) {
		add_long_hold(object, (struct long_hold){ thread->tid, spin.start, spin.end });
		return true;
	}
	if (!object->label)
		make_labels(model, object);
	spin.sync = object->wait_label;
	spin.waker = find_holder(model, object, &spin);
	spins__add(model, event->edge.thread, &spin);
	return true;
}
