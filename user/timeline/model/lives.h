/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds, makes and ends threads and processes. An id that the kernel reuses gets a new one. */
#pragma once

#include "timeline/model/nodes.h"

/* Records of a thread still come for a moment after its exit. */
#define LINGER_TIME NS_PER_S
/* An exit can be lost. What is no target's and has been silent this long is taken for gone. */
#define SILENCE_TIME (600 * NS_PER_S)

/* For lives__find_thread, when the record does not tell. */
#define PID_UNKNOWN 0

/* Makes what it does not find. `cpu` matters only for the idle task. */
struct thread_node *lives__find_thread(struct model *model, u32 pid, u32 tid, u32 cpu);
/* Ends whatever had these ids, since the kernel has just given them out again. */
struct thread_node *lives__new_thread(struct model *model, u32 pid, u32 tid);
/* Cuts its tasks and ends its last stretch. */
void lives__end_thread(struct model *model, struct thread_node *thread);
void lives__end_all(struct model *model);
