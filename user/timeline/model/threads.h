/* SPDX-License-Identifier: BSD-3-Clause */
/* The processes, threads and tracks of a trace. lives.h decides when one gives way to another. */
#pragma once

#include "timeline/model/nodes.h"

typedef VEC(struct thread_node *) thread_vec;
typedef VEC(struct process_node *) process_vec;

struct threads *threads__new(void);
void threads__free(struct threads *threads);

/* By index; in a live timeline, by age. */
const thread_vec *threads__all(const struct model *model);
const process_vec *threads__processes(const struct model *model);
/* The latest with that id, or NULL. */
struct thread_node *threads__by_tid(const struct model *model, u32 tid);
struct process_node *threads__by_pid(const struct model *model, u32 pid);

/* Each takes the id from any that had it. */
struct process_node *threads__add_process(struct model *model, u32 pid);
struct thread_node *threads__add(struct model *model, u32 pid, u32 tid);
struct thread_node *threads__idle(struct model *model, u32 cpu);
struct track_node *threads__add_track(struct model *model, struct process_node *process,
				      const char *name, const char *group);
void threads__move(struct model *model, struct thread_node *thread, u32 pid);

void threads__set_comm(struct model *model, struct thread_node *node, const char *comm);
void threads__set_own_name(struct model *model, struct thread_node *node,
			   const struct record_thread_name *record);

/* Frees what has not been kept since the last sweep. */
void threads__sweep(struct model *model);
