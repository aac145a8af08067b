/* SPDX-License-Identifier: BSD-3-Clause */
/* A label is NULL for what is no part of a TBB flow graph. */
#pragma once

#include "timeline/sources/itt/long_event.h"

void flow_graph__note_group(struct model *model, const struct long_event *event);
void flow_graph__note_relation(struct model *model, const struct long_event *event);
/* May change the metadata before it is shown. */
void flow_graph__note_text(struct model *model, const struct long_event *event,
			   struct point *metadata);
const struct label *flow_graph__label(struct model *model, const struct long_event *event,
				      const struct entity_id *id);
const struct label *flow_graph__task_label(struct model *model, const struct long_event *event);
