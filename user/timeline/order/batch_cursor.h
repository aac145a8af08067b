/* SPDX-License-Identifier: BSD-3-Clause */
/* A batch on its way through the timeline. */
#pragma once

#include "timeline/model/context.h"

struct batch_cursor {
	const struct record_batch *record;
	const struct record_thread_name *new_name; /* if one was sent along */
	const u64 *at, *end;
	struct clock_line clock;
	s64 latest; /* no event is later than its copy */
	/* Set when its first event is played. */
	struct thread_node *thread;
	struct image *image;
};

static inline s64 batch_cursor__time(const struct batch_cursor *cursor, u64 word)
{
	s64 time = clock_line__at(&cursor->clock, event_ticks(word));

	return MIN(time, cursor->latest);
}
