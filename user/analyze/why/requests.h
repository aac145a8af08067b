/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Follows which threads work on the instances that are being explained. A request is such an
 * instance with its descendants: by nesting, by a parent's id or by a relation.
 */
#pragma once

#include "analyze/why/instance.h"
#include "util/map.h"
#include "util/vec.h"

/* A while in which a thread worked on the request without a break. */
struct visit {
	struct interval time; /* it ends at INT64_MAX while it lasts */
	const struct thread *thread;
	const struct thread *giver; /* the thread of the parent that it began under, or NULL */
	bool is_of_group;	    /* that parent is a group */
};

struct request {
	const struct instance *instance;
	void *context;
	VEC(struct visit) visits; /* but for those of a thread that the instance covers */
	bool lacks_visits;	  /* there were too many */
	bool is_over;
	struct request *outer; /* that it is part of */
	struct request *twin;  /* of the same instance */
};

/* All zero is an empty one. It uses the spans' observer_data. */
struct requests {
	struct map by_serial;  /* those that have yet to begin */
	struct map of_parents; /* the request of each thing with an id, by serial */
	VEC(struct worker {
		struct request *request; /* of its present segment */
		struct request *frame;	 /* an open frame or region, which is no segment */
	})
	workers; /* by thread */
	size_t visit_count;
	u64 parents_left_out;
};

void requests__deinit(struct requests *requests);
void requests__add(struct requests *requests, struct request *request);
void requests__end(struct requests *requests, struct request *request);
/* None has begun that is not over. */
void requests__forget(struct requests *requests);

void requests__begin_span(struct requests *requests, struct span *span);
void requests__begin_group(struct requests *requests, const struct point *group);
/* Returns the thread whose present segment has joined a request, or NULL. */
const struct thread *requests__link(struct requests *requests, const struct link *link);
/* For when the thread has a new segment. */
void requests__follow(struct requests *requests, const struct thread *thread);

static inline struct request *request_of(const struct span *span)
{
	return span ? (struct request *)(uintptr_t)span->observer_data : NULL;
}

/* Whether `inner`, which may be NULL, is that request or part of it. */
bool request__holds(const struct request *request, const struct request *inner);
