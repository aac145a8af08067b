/* SPDX-License-Identifier: BSD-3-Clause */
/* The processes and threads of a trace. An id that the kernel reuses gets a new one. */
#pragma once

#include "timeline/indexes.h"
#include "timeline/model.h"
#include "timeline/states.h"
#include "util/map.h"
#include "util/vec.h"

struct image;
struct timeline;

struct process_node {
	struct process process;
	bool is_selected; /* by the filter */
	/* Its open spans other than tasks, in the order they began. */
	struct span_node *oldest_span, *newest_span;
	struct track_node *tracks;
	size_t open_count;     /* of spans of all kinds */
	size_t argument_bytes; /* on those */
	s64 forked_at;	       /* or 0 */
	s64 image_since;       /* its fork or latest exec, if that was seen */
	s64 ended_at;	       /* or 0 */
	bool is_kept;
};

/* Tasks that nest. */
struct task_stack {
	const struct track *track; /* NULL for a thread's own */
	struct span_node *top;
	struct span_node *call; /* the innermost probed call that has not returned, or NULL */
	u32 call_count;		/* of all such */
	u64 hidden; /* tasks above the top that are not in the trace, and whose ends are to come */
};

struct track_node {
	struct track track;
	struct task_stack stack;
	u32 id;			 /* in its image */
	struct track_node *next; /* of the same process */
	bool is_kept;
};

struct thread_node {
	struct thread thread;
	struct process_node *process;
	struct task_stack *stack; /* where its tasks go: its own, or a track's */
	struct task_stack own_stack;
	const struct label
		*last_label; /* of its last long begin or counter, which a stack may follow */
	struct state_log states;
	const struct stack *blocking_stack; /* since it last ran, or NULL */
	u32 blocking_stack_id;		    /* the same, as the trace numbers it; or 0 */
	u32 image;			    /* of its latest batch */
	s64 last_event_time;
	u64 next_sequence;
	s64 ended_at; /* or 0 */
	u32 next_call_sequence;
	bool is_jumping; /* its last record_call had CALL_JUMPS */
	bool has_own_name;
	bool has_carried_tasks; /* until its RECORD_POSITION */
	bool is_kept;
};

struct threads {
	struct map threads_by_id;
	struct map processes_by_id;
	VEC(struct thread_node *) threads;
	VEC(struct process_node *) processes;
	VEC(struct thread_node *) idle_by_cpu;
	VEC(u32) holder_by_cpu; /* the tid that the last switch went to */
	struct indexes thread_indexes, process_indexes, track_indexes;
};

/* For timeline__find_thread, when the record does not tell. */
#define PID_UNKNOWN 0

void threads__deinit(struct threads *threads);

/* Makes what it does not find. `cpu` matters only for the idle task. */
struct thread_node *timeline__find_thread(struct timeline *timeline, u32 pid, u32 tid, u32 cpu);
/* Ends whatever had these ids, since the kernel has just given them out again. */
struct thread_node *timeline__new_thread(struct timeline *timeline, u32 pid, u32 tid);

void timeline__set_comm(struct timeline *timeline, struct thread_node *node, const char *comm);
void timeline__set_own_name(struct timeline *timeline, const struct record_thread_name *record);
/* `id` is a NAME_TRACK, or 0 for the thread itself. */
void timeline__set_track(struct timeline *timeline, struct thread_node *thread, struct image *image,
			 u32 id);
