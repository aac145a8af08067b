/* SPDX-License-Identifier: BSD-3-Clause */
/* Open spans, their splits and their arguments. tasks.h and pairing.h begin and end them. */
#pragma once

#include "timeline/model/nodes.h"

/* One begin or end. */
struct span_edge {
	struct thread_node *thread;
	const struct label *label;
	enum span_kind kind;
	enum scope scope; /* SCOPE_THREAD if only this thread can end it */
	s64 time;
	u32 domain; /* as its process numbers it, or 0 */
	u32 cut;    /* CUT_START for a span that is carried in from before the trace */
	bool has_own_time;
	struct entity_id id;
	struct entity_id parent_id;
};

struct spans *spans__new(void);
void spans__free(struct spans *spans);

void spans__add_argument(struct model *model, struct span_node *node, const char *key,
			 const struct value *value);
/* If nothing more happens to the span, it turns out to have ended then, and whole. */
void spans__settle(struct span_node *node, s64 end);
/* Drops a use of it as an owner. Takes NULL. */
void spans__put_owner(struct model *model, struct span_node *owner);

/* Shows the observers the spans that are open as the range that they asked for begins. */
void spans__show_open(struct model *model);
void spans__visit_shown(struct model *model, void (*visit)(void *context, const struct span *span),
			void *context);
