/* SPDX-License-Identifier: BSD-3-Clause */
/* Tasks, which nest on the stack of a thread or of a track. */
#pragma once

#include "timeline/model/spans.h"

void tasks__begin(struct model *model, const struct span_edge *edge);
/* Of the edge, only the thread, the time and the domain matter. */
void tasks__end(struct model *model, const struct span_edge *edge);
/* Whether whole tasks with no ids, nested so deep, would now change nothing that lasts. */
bool tasks__leave_no_trace(const struct model *model, const struct thread_node *thread, u32 depth);
/* The thread's further tasks go to a track, or to its own stack again. */
void tasks__enter_track(struct model *model, struct thread_node *thread, struct track_node *track,
			s64 time);
void tasks__leave_track(struct model *model, struct thread_node *thread, s64 time);
/* Cuts those on its own stack, and lays down what it has taken up. */
void tasks__cut(struct model *model, struct thread_node *thread, s64 time);
/* Those of the track that it is on. */
void tasks__cut_track(struct model *model, struct thread_node *thread, s64 time);
/* Cuts the tasks of the tracks that the thread has been using. */
void tasks__cut_tracks(struct model *model, struct thread_node *thread, s64 time);
void tasks__cut_all_tracks(struct model *model, struct process_node *process, s64 time);

/* Calls nest with the tasks on the thread's own stack. `cut` is CUT_END if it did not return. */
void tasks__begin_call(struct model *model, const struct span_edge *edge, struct call_frame frame);
void tasks__end_call(struct model *model, struct task_stack *stack, s64 time, u32 cut);
/*
 * A begin and an end with nothing between them, which is most tasks, without the stack's part. It
 * is for when no observer takes begins or segments. Returns false if they must be played after all.
 */
bool tasks__add_leaf(struct model *model, struct thread_node *thread, const struct label *label,
		     s64 start, s64 end);
