/* SPDX-License-Identifier: BSD-3-Clause */
/* Tasks, which nest on the stack of a thread or of a track. */
#pragma once

#include "timeline/spans.h"

void timeline__begin_task(struct timeline *timeline, const struct span_edge *edge);
void timeline__end_task(struct timeline *timeline, struct thread_node *thread, s64 time,
			bool has_own_time);
void timeline__cut_tasks(struct timeline *timeline, struct thread_node *thread, s64 time);
/* Those of the track that it is on. */
void timeline__cut_track(struct timeline *timeline, struct thread_node *thread, s64 time);
/* Cuts the tasks of the tracks that the thread has been using. */
void timeline__cut_tracks(struct timeline *timeline, struct thread_node *thread, s64 time);
void timeline__cut_all_tracks(struct timeline *timeline, struct process_node *process, s64 time);

/* Calls nest with the tasks on the thread's own stack. `cut` is CUT_END if it did not return. */
void timeline__begin_call(struct timeline *timeline, const struct span_edge *edge,
			  struct call_frame frame);
void timeline__end_call(struct timeline *timeline, struct task_stack *stack, s64 time, u32 cut);
