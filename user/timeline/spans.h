/* SPDX-License-Identifier: BSD-3-Clause */
/* Open spans and their arguments. tasks.h and pairing.h begin and end them. */
#pragma once

#include "timeline/names.h"
#include "timeline/threads.h"

#define MAX_OPEN_SPANS 262144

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
	u64 last_serial;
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

void timeline__add_argument(struct timeline *timeline, struct span_node *node, const char *key,
			    const struct value *value);

/* Shows the observer the spans that are open as the range that it asked for begins. */
void timeline__show_open_spans(struct timeline *timeline);
