/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns a trace's numbered frames and stacks into interned ones, as they are first used. */
#pragma once

#include "timeline/model/context.h"

struct stacks *stacks__new(void);
void stacks__free(struct stacks *stacks);
/* For a sweep. Frames and stacks are never freed, since the recorder defines each only once. */
void stacks__forget_process(struct stacks *stacks, const struct process *process);
void stacks__keep_names(struct stacks *stacks);

void stacks__define_frame(struct model *model, const struct record_frame *record);
void stacks__define_stack(struct model *model, const struct record_stack *record);
/* Takes note of a POINT_CODE, whose method may name later frames. */
void stacks__note_code(struct model *model, const struct point *point);
/* NULL if the trace does not define it. */
const struct stack *stacks__find(struct model *model, const struct process *process, u32 id);
