// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/sources/itt/skim.h"

#include "timeline/model/tasks.h"

/* An event is looked at again for each task around it that is played, so this bounds the waste. */
#define MAX_DEPTH 32

/*
 * Finds the last begin, up to `until`, that only whole tasks separate from `at`. Playing it sets
 * all that they would have set. Labels are made on the way, since their order shows in outputs.
 */
static const u64 *find_last_sibling(struct model *model, struct images *images,
				    const struct batch_cursor *cursor, const u64 *at, s64 until)
{
	const u64 *sibling = at, *end = cursor->end;
	u32 last_ticks = clock_line__ticks_until(&cursor->clock, until);
	u32 domains[MAX_DEPTH], depth = 0, ticks = 0;

	for (; at < end && event_ticks(*at) >= ticks; at++) {
		u64 word = *at;
		u32 domain = event_short_domain(word);

		ticks = event_ticks(word);
		if (event_op(word) == OP_SHORT_BEGIN) {
			if (depth == MAX_DEPTH || ticks > last_ticks)
				break;
			sibling = depth ? sibling : at;
			domains[depth++] = domain;
			images__label(model, images, cursor->image, domain, event_short_name(word));
		} else if (event_op(word) != OP_SHORT_END || !depth ||
			   (domains[--depth] != domain && domain)) {
			break;
		}
	}
	return sibling;
}

const u64 *skim_tasks(struct model *model, struct images *images, const struct batch_cursor *cursor,
		      const u64 *at, s64 until)
{
	u64 *unnamed = &model->summary.anomalies[ANOMALY_UNNAMED], unnamed_before = *unnamed;
	const u64 *sibling;

	until = MIN(until, model->watched_from - 1);
	/* Threads that take turns seldom fit a task in. A late event may be of a watched time. */
	if (event_op(*at) != OP_SHORT_BEGIN || cursor->end - at < 3 ||
	    batch_cursor__time(cursor, at[2]) > until ||
	    batch_cursor__time(cursor, *at) < model->now ||
	    !tasks__leave_no_trace(model, cursor->thread, MAX_DEPTH))
		return at;
	sibling = find_last_sibling(model, images, cursor, at, until);
	/* These are counted as they are played. */
	if (*unnamed != unnamed_before) {
		*unnamed = unnamed_before;
		return at;
	}
	model->last_serial += (sibling - at) / 2;
	return sibling;
}
