/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the timeline shows its observers.
 *
 * A span is a named piece of work. A segment says which span a thread worked on, and a stretch
 * says whether it was running meanwhile. A link joins two spans, or two threads. Sources make all
 * of these out of records, and nothing that observes them asks which source it was.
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

#include "timeline/reasons.h"
#include "wire/event.h"
#include "wire/signals.h"

#define NO_CPU UINT32_MAX
#define KTHREADD_PID 2
#define INFERRED_DOMAINS "seatrace." /* begins those of processes and of sockets' requests */
#define UNKNOWN_NAME "(unknown)"     /* for one that the trace lacks */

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

/* Who a target is. */
struct identity {
	u32 outer_pid;	   /* in the machine's first pid namespace */
	u32 inner_pid;	   /* as the process sees itself */
	u32 pid_namespace; /* the inode number of its own */
	u64 cgroup_id;
	const char *cgroup;
};

/* Whether a thread that is woken there may well have been woken for something else. */
static inline bool object_kind__wakes_in_vain(enum object_kind kind)
{
	return kind == OBJECT_CONDITION || kind == OBJECT_POLL;
}

/* Whether one thread at a time holds it, and hands it to the next. */
static inline bool object_kind__is_lock(enum object_kind kind)
{
	return kind == OBJECT_MUTEX || kind == OBJECT_TIMED_MUTEX || kind == OBJECT_CONDITION ||
	       kind == OBJECT_GIL || kind == OBJECT_FILE_LOCK;
}

/* All zero where the trace does not tell. */
struct wait {
	const char *syscall;
	const char *name; /* of the object */
	u64 id;		  /* equal for one object, within a trace */
	enum object_kind kind;
};

/* A while in which a thread's time went to one reason. */
struct stretch {
	const struct thread *thread;
	enum thread_state state;
	enum reason reason; /* while a sleep lasts, what it would be if it never ended */
	s64 start;
	s64 end;
	u32 cpu;	  /* where it ran, or where it runs next, or NO_CPU */
	u32 first_cpu;	  /* where it began to wait for one */
	u32 switch_state; /* how it last left a CPU */
	enum wake_context context;
	/* Who ended a sleep or a spin, or made a new thread. NULL for an interrupt, or if unseen.
	 */
	const struct thread *waker;
	const struct stack *stack; /* where it blocked, if that was recorded */
	const struct label *sync;  /* the open wait for an ITT object, or NULL */
	struct wait wait;
};

/* A while in which a thread worked on one span, and on none within it. */
struct segment {
	const struct thread *thread;
	const struct span *span; /* NULL for none */
	s64 start;
	s64 end;
	/* These tell of a span that was laid down before, and that the thread has taken up. */
	bool is_resumed;
	s64 suspended_at; /* or its start */
	s64 ready;	  /* since when it could have gone on, or 0 if that is not known */
	const struct thread *waker; /* who made it ready, or NULL */
	struct wait wait;	    /* what it was waiting for */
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
	/* The present ones, which have no end yet. */
	struct stretch stretch;
	struct segment segment;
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
	u64 serial; /* tells it from every other, even one at the same address */
	/* TBB wraps each thread's part of a group in such a task, in which it also looks for work.
	 */
	bool stands_for_group;
	bool is_process;   /* the whole life of one, to which its threads and children belong */
	u64 observer_data; /* 0 at the begin, and the observer's to use */

	const struct thread *ender; /* the thread that ended it; if it was cut, `thread` */
	s64 end;		    /* never before start */
	u32 cut;		    /* span_cut; 0 for an instance that was seen whole */
	s64 children_ns;
	s64 state_ns[THREAD_STATES]; /* adds up to end - start */
	const s64 *reason_ns;	     /* likewise, by reason; NULL if all went to `reason` */
	enum reason reason;
	const struct argument *arguments;
};

/* A span's name, with those of the tasks around it. Equal paths are equal pointers. */
struct task_path {
	const struct label *label;
	const struct task_path *parent;
	u32 depth;
	u32 index;
	bool is_selected; /* the filter takes in its label */
};

enum link_kind {
	LINK_PARENT,   /* `to` names `from` as its parent */
	LINK_RELATION, /* `from` is the head, and `to` the tail */
	LINK_BARRIER, /* `from` came last to a barrier, and so let the team's leader, `to`, go on */
};

/*
 * A span, a group or a marker; or for a barrier, a thread. If nothing had the id, its serial is 0,
 * and it has the thread and the time of the relation.
 */
struct link_end {
	struct entity_id id;
	u64 serial;
	const struct label *label;
	const struct thread *thread;
	struct span *span; /* while that is open */
	s64 time;	   /* of its start, or of the arrival */
	bool is_group;
	bool is_shown;	     /* the filter let observers see it */
	bool is_thread_task; /* a task on `thread` itself, at times that the collector took */
};

/* Shown once both ends are known, or it is clear that one never will be. */
struct link {
	enum link_kind kind;
	enum relation relation;
	struct link_end from, to;
	/* For a barrier: the team's work up to it, and the middle one of those who were not last.
	 */
	s64 start, end;
	struct link_end middle;
	u32 team_size;
};

/* Threads that shared some work, and went on only when all of it was done. */
struct team {
	const struct label *label;
	s64 start, end;
	u32 size;
	const struct member {
		const struct thread *thread;
		s64 arrival; /* when its share was done, or 0 if the runtime does not tell */
		s64 work_ns;
		s64 runnable_ns; /* for which it had work but no CPU; no part of work_ns */
	} * members;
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
	u64 serial; /* of a marker or a group, or of the one that metadata names; as a span's */
	struct value x;
	u64 address;
	u64 size;
};

enum sched_kind {
	SCHED_SWITCH, /* thread leaves the CPU in `state`, and other takes it */
	SCHED_WAKE,   /* thread is woken; other was on the CPU */
	SCHED_FORK,   /* other made thread, which is a new process if their processes differ */
	SCHED_EXEC,
	SCHED_EXIT,
	SCHED_RENAME,
	SCHED_ON_CPU,  /* thread was found running, at the start or after a gap; not an event */
	SCHED_OFF_CPU, /* likewise, but runnable or blocked, as `state` says */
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
	const struct thread *waker; /* NULL for an interrupt that no thread is behind */
	u32 state;		    /* switch_state */
	enum wake_context context;
	u32 woken_cpu;
	int prio; /* of thread, as the kernel numbers it */
	int other_prio;
};

struct frame {
	const char *function; /* "MODULE+0xOFFSET" for want of a symbol */
	const char *module;   /* a path, or a word in brackets such as "[kernel]" */
	const char *build_id; /* of the module, in hex; may be empty */
	u32 index;
	bool is_kernel;
};

/* Stacks and frames are interned, and live as long as the timeline. */
struct stack {
	u32 index;
	u32 depth;		      /* at least 1 */
	const struct frame *frames[]; /* innermost first */
};

/* Where a thread was running. It stands for `period_ns` of the thread's task. */
struct sample {
	s64 time;
	u32 cpu;
	u32 period_ns;
	const struct thread *thread;
	const struct stack *stack;
};

enum usage_kind {
	USAGE_FAULTS,	 /* since the thread's last tick */
	USAGE_NEW_CALL,	 /* a tick found it in a system call */
	USAGE_SAME_CALL, /* and in the one that the last tick found */
	USAGE_DISK,	 /* bytes that it has asked of `device` */
};

/* Something that a thread has used, other than time. */
struct usage {
	enum usage_kind kind;
	s64 time;
	const struct thread *thread;
	u64 amount;
	u32 device;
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
	bool is_merged;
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
	ANOMALY_CROSSED,	   /* an end that was meant for another task than the innermost */
	ANOMALIES,
};

/* The host and the start are known before the first event; the rest, after the last. */
struct trace_summary {
	struct host host;
	s64 start; /* of the whole trace, whatever range is read */
	s64 end;
	s64 real_offset; /* add this to a time to get CLOCK_REALTIME */
	bool complete;	 /* false if the file was cut off or damaged */
	/* It has had a wake-up. Without those, a switch from tid 0 may be from any thread. */
	bool shows_idling;
	s64 tick_ns; /* how far apart the samples of running are, or 0 */
	u64 itt_events;
	u64 sched_events;    /* switches and wake-ups */
	u64 unseen_switches; /* that must have happened, and that the kernel did not report */
	u64 process_events;  /* forks, execs, exits and renames */
	u64 samples;
	u64 blocking_stacks;
	u64 tracepoints;
	u64 cut_paths;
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
