/* SPDX-License-Identifier: BSD-3-Clause */
/* Shows what has no duration. */
#pragma once

#include "timeline/model/names.h"
#include "timeline/model/nodes.h"

static inline void points__show(struct model *model, const struct point *point)
{
	if (model->is_in_range && point->time >= model->range_start &&
	    label__is_selected(model, point->label) &&
	    thread_node_of(point->thread)->process->is_selected)
		notify(&model->observers, point, point);
}

static inline void points__show_loss(struct model *model, const struct loss *loss)
{
	/* A loss that reaches into the range may have taken events from it. */
	if (!model->is_in_range && loss->end < model->range_start)
		return;
	model->summary.lost[loss->what] += loss->count;
	if (model->is_in_range)
		notify(&model->observers, loss, loss);
}
