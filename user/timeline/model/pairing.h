/* SPDX-License-Identifier: BSD-3-Clause */
/* Spans that do not nest, whose ends find their begins by id. */
#pragma once

#include "timeline/model/spans.h"

/* Returns NULL if the begin opened nothing. */
struct span_node *pairing__begin(struct model *model, const struct span_edge *edge);
void pairing__end(struct model *model, const struct span_edge *edge);
void pairing__add_whole(struct model *model, const struct span_edge *edge, s64 end,
			bool is_threadless);
/* Forgets an open span that observers learn of only at its end, such as a hold. */
void pairing__drop(struct model *model, struct span_node *node);
/* For a gap in the thread's events, which may have held the markers that ended them. */
void pairing__drop_phases(struct model *model, const struct thread_node *thread);
void pairing__add_process(struct model *model, const struct span_edge *edge, s64 end,
			  const struct reading *split);
/* Ends it where it was settled, or else now, as one whose end was not seen. */
void pairing__cut(struct model *model, struct span_node *node);
/* Also cuts the tasks on its tracks. */
void pairing__cut_all(struct model *model, struct process_node *process, s64 time);

/* The span that this edge would end, or NULL. */
struct span_node *pairing__find_open(struct model *model, const struct span_edge *edge);
/* The open span that an id stands for on this thread; for a null id, its innermost task. */
struct span_node *pairing__find(struct model *model, struct thread_node *thread,
				const struct entity_id *id);
