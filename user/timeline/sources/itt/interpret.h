/* SPDX-License-Identifier: BSD-3-Clause */
/* What each long event means. Each function returns false if the event is malformed. */
#pragma once

#include "timeline/sources/itt/long_event.h"

/* An op that is not known is passed over. */
bool long_event__interpret(struct model *model, u32 op, struct long_event *event);

/* values.c and sync.c have these. */
bool on_metadata(struct model *model, struct long_event *event);
bool on_stack(struct model *model, struct long_event *event);
bool on_counter(struct model *model, struct long_event *event);
bool on_histogram(struct model *model, struct long_event *event);
bool on_spin(struct model *model, struct long_event *event);
bool on_sync(struct model *model, struct long_event *event);
