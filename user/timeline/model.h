/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the timeline shows its observers.
 *
 * Times are CLOCK_MONOTONIC nanoseconds of the recorded machine. Names are never NULL and are
 * interned, so equal names are equal pointers. They come from the traced program and may hold any
 * byte but NUL. Names and labels live as long as the timeline; so do processes and threads, in a
 * timeline that reads a file. Everything else lasts only for the call, but a span stays at its
 * address from its begin to its end.
 *
 * Each `index` is dense and starts at 0, for observers that keep tables of their own.
 *
 * A live timeline frees names, labels, threads, processes and tracks, but only in a sweep, and each
 * sweep begins by calling the observer's `sweep`. There the observer passes all that it wants to
 * go on using to timeline__keep_*, and forgets the rest: both pointers and indexes, which are given
 * out again. An open span and all that it points at are kept without asking.
 */
#pragma once

#include "wire/event.h"
#include "wire/record.h"

#define NO_CPU UINT32_MAX

/* A domain and a name, shared by all processes. */
struct label {
	const char *domain;
	const char *name;
	u32 index;
};

struct process {
	u32 pid; /* 0 for the idle tasks, and while a thread's process is unknown */
	u32 parent_pid;
	u32 index;
	const char *name;
	bool is_target; /* it was asked for, as opposed to seen on a CPU */
	u64 itt_events;
};

enum thread_state {
	STATE_RUNNING,
	STATE_RUNNABLE,
	STATE_BLOCKED,
	STATE_UNKNOWN, /* no scheduler data, or no one thread */
	THREAD_STATES,
};

struct thread {
	u32 tid; /* 0 for a CPU's idle task */
	u32 index;
	const struct process *process;
	const char *comm; /* the kernel's name for it */
	const char *name; /* the name that it gave itself through ITT, or else comm */
	enum thread_state state;
	u32 cpu;		 /* where it runs or last ran, or NO_CPU */
	const struct span *task; /* its innermost open task, or NULL */
};

/* A virtual thread. Tasks on it nest as they do on a real one, and have no thread states. */
struct track {
	const char *name;
	const char *group; /* its virtual process, or NULL if it is shown in the real one */
	const struct process *process;
	u32 index;
};

/* Numbers, text or bytes. `data` need not be aligned; timeline/value.h reads it. */
struct value {
	enum value_type type;
	u32 count; /* numbers, or bytes of text or blob; text has no closing NUL */
	const void *data;
	bool truncated;
};

struct argument {
	const struct argument *next; /* in the order they were added */
	const char *key;
	struct value value;
};

enum span_cut {
	CUT_START = 1 << 0, /* it began before the trace, or the range that is being read */
	CUT_END = 1 << 1,   /* its end was not seen: lost, after the range, or never emitted */
};

/*
 * Anything with a duration. The fields from `end` on are set when it ends. Events, marks and holds
 * need not end, so they begin for the observer only when they do. A wait or a hold has its object's
 * address in id.d1.
 */
struct span {
	const struct label *label;
	enum span_kind kind;
	u32 depth;		     /* tasks around it; 0 for the other kinds */
	const struct span *parent;   /* the task around it; NULL for the other kinds */
	const struct thread *thread; /* the one that began it */
	const struct track *track;   /* NULL on the thread itself */
	struct entity_id id;
	struct entity_id parent_id; /* as the program gave it */
	s64 start;
	u64 serial;	   /* tells it from every other, even one at the same address */
	u64 observer_data; /* 0 at the begin, and the observer's to use */

	s64 end; /* never before start */
	u32 cut; /* span_cut; 0 for an instance that was seen whole */
	s64 children_ns;
	s64 state_ns[THREAD_STATES]; /* adds up to end - start */
	const struct argument *arguments;
};

enum point_kind {
	POINT_MARKER,	/* label, scope, id */
	POINT_GROUP,	/* label, id, other_id: its parent */
	POINT_METADATA, /* label: domain and key; value, scope, id, span */
	POINT_COUNTER,	/* label, value: one number; unit */
	POINT_CONTROL,	/* detail: control_action */
	/* id is the head, other_id the tail; detail: relation; span: the head, if it is open */
	POINT_RELATION,
	POINT_ID,	 /* id; detail: 1 when created, 0 when destroyed */
	POINT_HISTOGRAM, /* label; x and value: as many numbers each, which add to earlier ones */
	POINT_SYNC,	 /* label: the object's name; detail: sync_action; address */
	POINT_HEAP,	 /* label: the function; detail: heap_action; address, size */
	POINT_CODE,	 /* label: the module or method; detail: code_action; address, size */
	POINT_BARRIER,	 /* address: the barrier that the thread has reached */
	POINT_KINDS,
};

/* An application event with no duration. Fields that its kind does not name are zero. */
struct point {
	enum point_kind kind;
	s64 time;
	const struct thread *thread;
	const struct label *label; /* never NULL; its names may be empty */
	enum scope scope;
	u32 detail;
	struct entity_id id;
	struct entity_id other_id;
	/*
	 * The names that the two ids go by, for a relation and for metadata that renames; or NULL.
	 */
	const struct label *id_label;
	const struct label *other_label;
	struct value value;
	const struct span *span;   /* for metadata, the open span that took it as an argument */
	const struct track *track; /* of any kind; NULL on the thread itself */
	const char *unit;	   /* NULL unless the program named one */
	struct value x;
	u64 address;
	u64 size;
};

enum sched_kind {
	SCHED_SWITCH, /* thread leaves the CPU in `state`, and other takes it */
	SCHED_WAKE,   /* thread is woken; other was on the CPU, and did it if `context` says so */
	SCHED_FORK,   /* other made thread, which is a new process if their processes differ */
	SCHED_EXEC,
	SCHED_EXIT,
	SCHED_RENAME,
	SCHED_ON_CPU, /* thread was found running, at the start or after a gap; not an event */
	SCHED_KINDS,
};

/*
 * On one CPU a switch's thread is usually the last switch's `other`, but not after loss, nor when
 * only the targets were recorded.
 */
struct sched_event {
	enum sched_kind kind;
	s64 time;
	u32 cpu;
	const struct thread *thread;
	const struct thread *other; /* NULL where the kind does not name it */
	u32 state;		    /* switch_state */
	enum wake_context context;
	u32 woken_cpu;
	int prio; /* of thread, as the kernel numbers it */
	int other_prio;
};

struct frame {
	const char *function; /* "MODULE+0xOFFSET" for want of a symbol */
	const char *module;   /* a path, or a word in brackets such as "[kernel]" */
	u32 index;
	bool is_kernel;
};

/* Stacks and frames are interned, and live as long as the timeline. */
struct stack {
	u32 index;
	u32 depth;		      /* at least 1 */
	const struct frame *frames[]; /* innermost first */
};

/* Where a thread was running. It stands for 1 / host.sample_hz seconds of the thread's task. */
struct sample {
	s64 time;
	u32 cpu;
	const struct thread *thread;
	const struct stack *stack;
};

struct tracepoint_field {
	const char *name; /* not interned */
	struct value value;
};

/* The event of any tracepoint, from `record -e` or from another tool's recording. */
struct tracepoint_event {
	s64 time;
	u32 cpu;		     /* or NO_CPU */
	const struct thread *thread; /* the one on the CPU */
	const struct label *label;   /* the system, which may be empty, and the name */
	const struct tracepoint_field *fields;
	u32 field_count;
	bool is_text;	      /* it came printed, and its one field is that text */
	bool is_in_interrupt; /* as far as is known */
};

/* A stretch that a thread spent in one state, shown when it ends. */
struct state_span {
	const struct thread *thread;
	enum thread_state state;
	s64 start;
	s64 end;
	u32 cpu;	  /* where it ran, or where it runs next, or NO_CPU */
	u32 switch_state; /* how it last left a CPU */
	/*
	 * For STATE_BLOCKED: how it ended. `waker` is NULL for an interrupt, and if none was seen.
	 */
	enum wake_context context;
	const struct thread *waker;
	const struct stack *stack; /* where it blocked, if that was recorded */
};

struct loss {
	enum loss_kind what;
	s64 start;
	s64 end;
	u32 cpu;		     /* or NO_CPU */
	const struct thread *thread; /* set when the collector itself dropped them */
	u64 count;
};

/* What the trace's writer noted of the machine and the recording. */
struct host {
	const char *name;
	const char *kernel; /* its release */
	const char *machine;
	const char *recorder; /* the version of seatrace */
	const char *command;
	const char *sched;    /* all, target or none */
	const char *features; /* INTEL_SEA_FEATURES, where that made the trace */
	const char *trigger;  /* what made the flight recorder write this dump */
	struct trigger_task {
		u32 tid;   /* 0 if it was no task */
		s64 start; /* may be before the trace's */
		const char *name;
	} trigger_task;
	u32 cpus;      /* online ones */
	u32 sample_hz; /* 0 if no samples were taken */
};

/* One of several in a merged trace. Each boot of a machine counts as a host. */
struct merged_host {
	const char *name;
	u32 first_cpu;
	u32 cpus;
};

/* Limits that were hit, and input that made no sense. */
enum anomaly {
	ANOMALY_STRAY_END,	 /* an end whose begin is not in the trace */
	ANOMALY_TRUNCATED_NAME,	 /* longer than NAME_MAX_LENGTH */
	ANOMALY_TRUNCATED_VALUE, /* longer than EVENT_MAX_PAYLOAD */
	ANOMALY_UNNAMED,	 /* a name that is not in the trace, or did not fit in the table */
	ANOMALY_TOO_DEEP,	 /* a task nested beyond the limit */
	ANOMALY_TOO_MANY_OPEN,	 /* a span cut to make room for others */
	ANOMALY_TOO_MANY_ARGUMENTS,
	ANOMALY_MALFORMED,   /* an event or record that could not be decoded */
	ANOMALY_OVER_BUDGET, /* a block of names or an event of a process that asks for too much */
	ANOMALY_TOO_MANY_BARRIERS, /* one that the collector forgot, to make room for another */
	ANOMALIES,
};

/* The host and the start are known before the first event; the rest, after the last. */
struct trace_summary {
	struct host host;
	s64 start; /* of the whole trace, whatever range is read */
	s64 end;
	s64 real_offset; /* add this to a time to get CLOCK_REALTIME */
	bool complete;	 /* false if the file was cut off or damaged */
	u64 itt_events;
	u64 sched_events;    /* switches and wake-ups */
	u64 unseen_switches; /* that must have happened, and that the kernel did not report */
	u64 process_events;  /* forks, execs, exits and renames */
	u64 samples;
	u64 blocking_stacks;
	u64 tracepoints;
	u64 lost[LOSS_KINDS];
	u64 anomalies[ANOMALIES];
	u32 host_count; /* 0 unless there are several */
	struct merged_host hosts[MAX_HOSTS];
};

/* Of a pid or tid, whose real value is id % IDS_PER_HOST. NULL unless there are several hosts. */
static inline const struct merged_host *host_of_id(const struct trace_summary *summary, u32 id)
{
	return id / IDS_PER_HOST < summary->host_count ? &summary->hosts[id / IDS_PER_HOST] : NULL;
}
