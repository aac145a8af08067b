/* SPDX-License-Identifier: BSD-3-Clause */
/* Pairs begins with ends. Tasks nest on a stack; every other kind is found by its id. */
#pragma once

#include "timeline/names.h"
#include "timeline/threads.h"

#define MAX_TASK_DEPTH 65536
#define MAX_OPEN_SPANS 262144
#define MAX_ARGUMENTS 256	       /* on one span */
#define MAX_ARGUMENT_BYTES (16U << 20) /* on all open spans */

struct call_frame {
	u64 sp;
	u64 return_address;
};

struct span_node {
	struct span span; /* state_ns holds the thread's totals at the begin, until the end */
	struct thread_node *thread;
	struct process_node *process;
	struct span_node *next; /* the task around it, the next of the same id, or a free one */
	struct argument *last_argument;
	u64 hidden_below; /* the stack's `hidden` when it began */
	u32 argument_count;
	bool is_selected;   /* by the filter's pids and domain */
	bool is_shown;	    /* the observer has seen it begin */
	bool has_own_time;  /* the program gave its start or its end */
	bool is_threadless; /* no one thread's states apply to it */
	bool is_call;	    /* a probed function's task; only those have the next two */
	struct call_frame frame;
	struct span_node *outer_call;
	/* For other kinds than tasks. */
	u64 key;
	enum scope scope;
	struct span_node *newer_twin; /* the one of the same id whose `next` this is */
	struct span_node *older, *newer;
};

struct spans {
	struct span_node *free;
	struct map open_by_id;
	size_t open_count;
	size_t argument_bytes;
	u32 cut_of_new; /* CUT_START while a span is carried in from before the trace */
};

/* One begin or end. */
struct span_edge {
	struct thread_node *thread;
	const struct label_node *label;
	enum span_kind kind;
	enum scope scope; /* SCOPE_THREAD if only this thread can end it */
	s64 time;
	bool has_own_time;
	struct entity_id id;
	struct entity_id parent_id;
};

void spans__deinit(struct spans *spans);

void timeline__begin_task(struct timeline *timeline, const struct span_edge *edge);
void timeline__end_task(struct timeline *timeline, struct thread_node *thread, s64 time,
			bool has_own_time);
void timeline__cut_tasks(struct timeline *timeline, struct thread_node *thread, s64 time);
/* Those of the track that it is on. */
void timeline__cut_track(struct timeline *timeline, struct thread_node *thread, s64 time);
/* Cuts the tasks of the tracks that the thread has been using. */
void timeline__cut_tracks(struct timeline *timeline, struct thread_node *thread, s64 time);

/* Calls nest with the tasks on the thread's own stack. `cut` is CUT_END if it did not return. */
void timeline__begin_call(struct timeline *timeline, const struct span_edge *edge,
			  struct call_frame frame);
void timeline__end_call(struct timeline *timeline, struct task_stack *stack, s64 time, u32 cut);

/* Returns NULL if the begin opened nothing. */
struct span_node *timeline__begin_span(struct timeline *timeline, const struct span_edge *edge);
void timeline__end_span(struct timeline *timeline, const struct span_edge *edge);
void timeline__add_whole_span(struct timeline *timeline, const struct span_edge *edge, s64 end,
			      bool is_threadless);
void timeline__cut_spans(struct timeline *timeline, struct process_node *process, s64 time);

/* The open span that an id stands for on this thread; for a null id, its innermost task. */
struct span_node *timeline__find_span(struct timeline *timeline, struct thread_node *thread,
				      const struct entity_id *id);
void timeline__add_argument(struct timeline *timeline, struct span_node *node, const char *key,
			    const struct value *value);

/* Shows the observer the spans that are open as the range that it asked for begins. */
void timeline__show_open_spans(struct timeline *timeline);
