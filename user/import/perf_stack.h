/* SPDX-License-Identifier: BSD-3-Clause */
/* Gathers the frames that perf prints for an event, and names them as the recorder would. */
#pragma once

#include "import/perf_line.h"
#include "store/stack_writer.h"

/* Set up `writer`, and zero the rest. */
struct perf_stack {
	struct stack_writer writer;
	u32 frames[STACK_MAX_DEPTH];
	u32 depth;
};

/* Innermost first. */
void perf_stack__add(struct perf_stack *stack, const struct perf_frame *frame);
/* Returns the id of the frames so far, or of one unknown frame, and starts afresh. */
u32 perf_stack__take(struct perf_stack *stack);
