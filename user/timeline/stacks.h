/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns a trace's numbered frames and stacks into interned ones, as they are first used. */
#pragma once

#include "timeline/model.h"
#include "util/map.h"

struct timeline;

struct stacks {
	struct map frame_definitions; /* by id */
	struct map stack_definitions; /* by id */
	struct map frames;	      /* by hash */
	struct map stacks;	      /* by hash */
	struct map methods;	      /* by process index: what its JIT compiler has announced */
};

void stacks__deinit(struct stacks *stacks);
/* For a sweep. Frames and stacks are never freed, since the recorder defines each only once. */
void stacks__forget_process(struct stacks *stacks, const struct process *process);
void stacks__keep_names(struct stacks *stacks);

void timeline__define_frame(struct timeline *timeline, const struct record_frame *record);
void timeline__define_stack(struct timeline *timeline, const struct record_stack *record);
/* Takes note of a POINT_CODE, whose method may name later frames. */
void timeline__note_code(struct timeline *timeline, const struct point *point);
/* NULL if the trace does not define it. */
const struct stack *timeline__find_stack(struct timeline *timeline, const struct process *process,
					 u32 id);
/* Plays a RECORD_SAMPLE or a RECORD_BLOCKING. */
void timeline__play_stack(struct timeline *timeline, const struct record_at_stack *record, u32 cpu);
