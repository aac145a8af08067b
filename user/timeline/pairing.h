/* SPDX-License-Identifier: BSD-3-Clause */
/* Spans that do not nest, whose ends find their begins by id. */
#pragma once

#include "timeline/spans.h"

/* Returns NULL if the begin opened nothing. */
struct span_node *timeline__begin_span(struct timeline *timeline, const struct span_edge *edge);
void timeline__end_span(struct timeline *timeline, const struct span_edge *edge);
void timeline__add_whole_span(struct timeline *timeline, const struct span_edge *edge, s64 end,
			      bool is_threadless);
/* Also cuts the tasks on its tracks. */
void timeline__cut_spans(struct timeline *timeline, struct process_node *process, s64 time);

/* The open span that an id stands for on this thread; for a null id, its innermost task. */
struct span_node *timeline__find_span(struct timeline *timeline, struct thread_node *thread,
				      const struct entity_id *id);
