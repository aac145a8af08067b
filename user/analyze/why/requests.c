// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/why/requests.h"

/* Of requests within requests. Deeper ones are followed on their own. */
#define MAX_DEPTH 32
#define MAX_VISITS (256U << 10)
#define MAX_PARENTS (512U << 10)

void requests__deinit(struct requests *requests)
{
	map__free(&requests->by_serial);
	map__free(&requests->of_parents);
	vec_free(&requests->workers);
}

void requests__add(struct requests *requests, struct request *request)
{
	request->twin = map__put(&requests->by_serial, request->instance->serial, request);
}

void requests__end(struct requests *requests, struct request *request)
{
	requests->visit_count -= request->visits.count;
	vec_free(&request->visits);
	request->is_over = true;
}

void requests__forget(struct requests *requests)
{
	map__free(&requests->of_parents);
}

bool request__holds(const struct request *request, const struct request *inner)
{
	for (int steps = 0; inner && steps <= MAX_DEPTH; inner = inner->outer, steps++)
		if (inner == request)
			return true;
	return false;
}

static struct request *still_open(struct request *request)
{
	for (int steps = 0; request && steps <= MAX_DEPTH; request = request->outer, steps++)
		if (!request->is_over)
			return request;
	return NULL;
}

static void end_visit(struct requests *requests, struct request *request,
		      const struct thread *thread)
{
	for (size_t i = request->visits.count; i--;) {
		struct visit *visit = &request->visits.items[i];

		if (visit->thread != thread || visit->time.end != INT64_MAX)
			continue;
		visit->time.end = thread->segment.start;
		if (visit->time.end <= visit->time.start) {
			*visit = request->visits.items[--request->visits.count];
			requests->visit_count--;
		}
		return;
	}
}

static bool takes_visits(const struct request *request, const struct thread *thread)
{
	const struct instance *instance = request->instance;

	return !request->is_over && !request->lacks_visits &&
	       !(instance->covers_thread && instance->thread_index == thread->index);
}

/* From the start of its present segment, the thread works on `next`. `parent` may be NULL. */
static void move(struct requests *requests, const struct thread *thread, struct request *next,
		 const struct link_end *parent)
{
	struct worker *worker = vec_at(&requests->workers, thread->index);
	struct visit visit = { { thread->segment.start, INT64_MAX }, thread };
	struct request *each = worker->request;

	if (each == next)
		return;
	for (int steps = 0; each && steps <= MAX_DEPTH && !request__holds(each, next);
	     each = each->outer, steps++)
		if (takes_visits(each, thread))
			end_visit(requests, each, thread);
	/* An overlapped task has no thread that could have handed its child over. */
	if (parent &&
	    (parent->is_group || (parent->span && parent->span->kind != SPAN_OVERLAPPED))) {
		visit.giver = parent->thread;
		visit.is_of_group = parent->is_group;
	}
	each = next;
	for (int steps = 0; each && steps <= MAX_DEPTH && !request__holds(each, worker->request);
	     each = each->outer, steps++) {
		each->lacks_visits |= requests->visit_count >= MAX_VISITS;
		if (takes_visits(each, thread)) {
			vec_push(&each->visits, visit);
			requests->visit_count++;
		}
	}
	worker->request = next;
}

void requests__follow(struct requests *requests, const struct thread *thread)
{
	move(requests, thread, request_of(thread->segment.span), NULL);
}

/* Returns the innermost request that the thing with this serial is part of. */
static struct request *begin(struct requests *requests, u64 serial, struct request *outer)
{
	struct request *request = map__remove(&requests->by_serial, serial);

	for (; request; request = request->twin) {
		request->outer = outer;
		outer = request;
	}
	return outer;
}

static void note_parent(struct requests *requests, u64 serial, struct request *request)
{
	if (!request)
		return;
	if (requests->of_parents.count < MAX_PARENTS)
		map__put(&requests->of_parents, serial, request);
	else
		requests->parents_left_out++;
}

static struct request *around(struct requests *requests, const struct thread *thread, s64 time)
{
	struct worker *worker = vec_at(&requests->workers, thread->index);
	struct request *request = still_open(worker->request), *frame = worker->frame;

	if (frame && time <= frame->instance->time.end && !request__holds(frame, request) &&
	    request__holds(request ?: frame, frame))
		return frame;
	return request;
}

void requests__begin_span(struct requests *requests, struct span *span)
{
	bool is_nested = span->kind != SPAN_OVERLAPPED;
	struct request *outer = is_nested ? around(requests, span->thread, span->start) : NULL;
	struct request *request = begin(requests, span->serial, outer);

	span->observer_data = (uintptr_t)request;
	if (request != outer && span->kind != SPAN_TASK && request->instance->covers_thread)
		vec_at(&requests->workers, span->thread->index)->frame = request;
	if (!entity_id_is_null(&span->id))
		note_parent(requests, span->serial, request);
}

void requests__begin_group(struct requests *requests, const struct point *group)
{
	note_parent(requests, group->serial,
		    begin(requests, group->serial, around(requests, group->thread, group->time)));
}

static const struct thread *adopt(struct requests *requests, const struct link_end *parent,
				  const struct link_end *child)
{
	struct request *outer = still_open(map__get(&requests->of_parents, parent->serial));
	struct request *own = child->span ? request_of(child->span)
					  : map__get(&requests->of_parents, child->serial);
	bool is_present = child->span && child->thread->segment.span == child->span;

	if (!outer || !child->serial || request__holds(outer, own))
		return NULL;
	if (is_present)
		move(requests, child->thread, NULL, NULL);
	if (own && own->instance->serial == child->serial) {
		/* It is being explained itself. */
		while (own->outer && own->outer->instance->serial == child->serial)
			own = own->outer;
		/* One that has ended did its work for the request that it was in. */
		if (!request__holds(own, outer) && (child->span || !own->outer))
			own->outer = outer;
	} else {
		if (child->span)
			child->span->observer_data = (uintptr_t)outer;
		if (!entity_id_is_null(&child->id))
			note_parent(requests, child->serial, outer);
	}
	if (!is_present)
		return NULL;
	move(requests, child->thread, request_of(child->span), parent);
	return child->thread;
}

const struct thread *requests__link(struct requests *requests, const struct link *link)
{
	if (link->kind == LINK_PARENT)
		return adopt(requests, &link->from, &link->to);
	switch (link->relation) {
	case RELATION_CHILD_OF:
	case RELATION_CONTINUATION_OF:
		return adopt(requests, &link->to, &link->from);
	case RELATION_PARENT_OF:
	case RELATION_CONTINUED_BY:
	case RELATION_PREDECESSOR_TO:
	case RELATION_DEPENDENT_ON:
		return adopt(requests, &link->from, &link->to);
	default:
		return NULL;
	}
}
