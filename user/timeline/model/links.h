/* SPDX-License-Identifier: BSD-3-Clause */
/* The one place where an id is resolved. Ids hold within a process, and the latest use counts. */
#pragma once

#include "timeline/model/nodes.h"

struct links *links__new(void);
void links__free(struct links *links);

/* Both are for a span that has an id or a parent's. */
void links__begin_span(struct model *model, struct span_node *node);
void links__end_span(struct model *model, struct span_node *node);
/* Gives a marker or a group its serial, and shows it and its links. */
void links__show_point(struct model *model, struct point *point);
/* For a POINT_RELATION. The labels that it has go before those of its ends. */
void links__add_relation(struct model *model, const struct point *relation);
/* The id no longer means what had it before, unless that is still open. */
void links__forget_id(struct model *model, const struct thread_node *thread,
		      const struct entity_id *id);

/* The latest open span with that id, on any thread; or NULL. */
struct span_node *links__open_span(struct model *model, const struct thread_node *thread,
				   const struct entity_id *id);
/* Of what has ended, only so much is remembered, and only if some observer wants links. */
struct link_end links__find(struct model *model, const struct thread_node *thread,
			    const struct entity_id *id);
/* Shows the relations that still lack an end, and forgets all that has ended. */
void links__flush(struct model *model);
