/* SPDX-License-Identifier: BSD-3-Clause */
/* What common tracepoints tell of a thread, which matters in other tracers' recordings. */
#pragma once

#include "timeline/model/nodes.h"

struct hint_state {
	u32 has_exits;			  /* a bit for each kind of interrupt */
	const char *calls_with_exits[64]; /* by a hash of the name */
};

/* `text` is the printed event, or empty. */
void hints__take(struct model *model, struct hint_state *state, struct thread_node *thread,
		 const char *name, const char *text);
