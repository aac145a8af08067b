/* SPDX-License-Identifier: BSD-3-Clause */
/* The model's objects, with what its trackers keep in them. */
#pragma once

#include "timeline/model/context.h"

struct process_node {
	struct process process;
	struct model *model;
	bool is_selected; /* by the filter */
	bool has_given_name;
	bool is_kept;
	/* Its open spans other than tasks, in the order they began. */
	struct span_node *oldest_span, *newest_span;
	struct track_node *tracks;
	size_t open_count;     /* of spans of all kinds */
	size_t argument_bytes; /* on those */
	s64 forked_at;	       /* or 0 */
	s64 image_since;       /* its fork or latest exec, if that was seen */
	s64 ended_at;	       /* or 0 */
};

/* Tasks that nest. */
struct task_stack {
	const struct track *track; /* NULL for a thread's own */
	struct thread_node *user;  /* that is on it, or NULL */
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

/* Nanoseconds, by reason. */
struct reading {
	s64 ns[REASONS];
	/* The part of a wait that had not ended, and whose reason may yet change. */
	s64 open_since, open_ns;
	enum reason open_reason;
};

struct totals {
	struct reading sums; /* up to the present stretch */
	/* The latest stretches before it, for events that tell of the past. */
	VEC(struct past_stretch {
		s64 start;
		enum reason reason;
	})
	past;
};

/* How far a thread's own events have come. A dump passes this on. */
struct position {
	u64 sequence; /* of its next batch */
	u32 image;    /* of its latest */
	u32 call_sequence;
	bool is_jumping;		/* its last record_call had CALL_JUMPS */
	bool has_carried_tasks;		/* until its RECORD_POSITION */
	const struct label *last_label; /* of a long begin or a counter, which a stack may follow */
};

struct thread_node {
	struct thread thread;
	struct process_node *process;
	struct task_stack *stack; /* where its tasks go: its own, or a track's */
	struct task_stack own_stack;
	s64 last_event_time;
	s64 seen_at;	/* in a record of any kind */
	s64 first_sign; /* of running, in a stretch in which it should not have run; or 0 */
	struct span_node *taken_up; /* or NULL */
	u64 taken_up_serial;	    /* not 0 either for a task that the trace does not have */
	struct span_node *owner;    /* of its present segment */
	struct position position;
	u64 serial;
	s64 ended_at;			    /* or 0 */
	const struct stack *blocking_stack; /* since it last ran, or NULL */
	u32 blocking_stack_id;		    /* the same, as the trace numbers it; or 0 */
	s64 disk_used_at;		    /* or 0 */
	enum reason activity; /* what its running is, by the last tick that found it */
	const char *syscall;  /* likewise */
	u64 timed_out_on;     /* the id of the lock, if that is how its last sleep ended */
	struct hints {
		const char *call;  /* that it is in, or NULL */
		const char *timer; /* that is expiring on top of it, or NULL */
		s64 interrupted_at;
		u32 interrupts; /* that are being handled on top of it */
	} hints;
	bool is_spinning; /* whenever it runs */
	bool has_own_name;
	bool has_guessed_pid; /* no record has told its process yet */
	bool is_kept;
	struct totals totals;
};

struct call_frame {
	u64 sp;
	u64 return_address;
};

struct span_node {
	struct span span;
	struct thread_node *thread;
	struct process_node *process;
	struct span_node *next; /* the task around it, the next of the same id, or a free one */
	/* Its thread's totals at its start. A task needs none while that stretch lasts. */
	struct reading *reading;
	const struct task_path *path; /* NULL until it is asked for */
	struct span_node *owner;      /* the nearest overlapped task that it descends from */
	u64 taken_up_serial;	      /* its thread's, when it began */
	u64 hidden_below;	      /* the stack's `hidden` when it began */
	struct argument *last_argument;
	u32 argument_count;
	u32 domain;	    /* as its process numbers it, or 0 */
	u32 owed_domain;    /* of a child whose end named this one's domain, or 0 */
	u32 users;	    /* that point at it as an owner; the last of them frees it */
	bool is_selected;   /* by the filter's pids and domain */
	bool has_ids;	    /* of the program's choosing: its own, or a parent's */
	bool is_shown;	    /* the observers have seen it begin */
	bool has_own_time;  /* the program gave its start or its end */
	bool is_threadless; /* no one thread's states apply to it */
	bool has_ended;
	bool is_call; /* a probed function's task; only those have the next two */
	struct call_frame frame;
	struct span_node *outer_call;
	/* For other kinds than tasks. */
	struct effort *effort;
	struct reading
		*settled; /* its split up to span.end, where it ends unless it goes on; or NULL */
	struct thread_node *taker; /* that has taken it up, or NULL */
	s64 suspended_at;
	u64 key;
	enum scope scope;
	struct span_node *newer_twin; /* the one of the same id whose `next` this is */
	struct span_node *older, *newer;
};

#define thread_node_of(shown) container_of(shown, struct thread_node, thread)
#define process_node_of(shown) container_of(shown, struct process_node, process)
#define span_node_of(shown) container_of(shown, struct span_node, span)

/*
 * A source's own state for each thread. An entry starts out zeroed, also where a live timeline has
 * given an index out again.
 */
#define THREAD_TABLE(type)  \
	VEC(struct {        \
		u64 serial; \
		type state; \
	})

#define thread_table_at(table, node)                                                     \
	({                                                                               \
		__typeof__((table)->items) entry_ = vec_at(table, (node)->thread.index); \
		if (unlikely(entry_->serial != (node)->serial))                          \
			*entry_ = (__typeof__(*entry_)){ .serial = (node)->serial };     \
		&entry_->state;                                                          \
	})
