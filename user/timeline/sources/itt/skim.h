/* SPDX-License-Identifier: BSD-3-Clause */
/* Steps over plain tasks that begin and end while nobody watches, since they leave no trace. */
#pragma once

#include "timeline/order/batch_cursor.h"
#include "timeline/sources/itt/images.h"

/*
 * Returns the event to play in place of `at`, which is no later than `until` unless it is `at`.
 * Once that is played, the model is as if those between had been, but for children_ns.
 */
const u64 *skim_tasks(struct model *model, struct images *images, const struct batch_cursor *cursor,
		      const u64 *at, s64 until);
