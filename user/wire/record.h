/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Records, as BPF writes them to the rings and as the trace file keeps them. A reader skips kinds
 * that it does not know, and ignores words after the fields that it knows.
 */
#pragma once

#include "wire/batch.h"
#include "wire/types.h"

#define COMM_SIZE 16

enum record_kind {
	RECORD_BATCH = 1,	/* struct record_batch */
	RECORD_NAMES = 2,	/* struct record_names */
	RECORD_THREAD_NAME = 3, /* struct record_thread_name */
	RECORD_SWITCH = 4,	/* struct record_switch */
	RECORD_WAKE = 5,	/* struct record_wake */
	RECORD_FORK = 6,	/* struct record_task: the new thread; other_tid made it */
	RECORD_EXEC = 7,	/* struct record_task; other_tid is the thread's id before */
	RECORD_EXIT = 8,	/* struct record_task */
	RECORD_RENAME = 9,	/* struct record_task */
	RECORD_ON_CPU = 10,	/* struct record_task: this thread is running right now */
	RECORD_EXISTS = 11,	/* struct record_task: describes a thread, and is no event */
	RECORD_LOSS = 12,	/* struct record_loss */
	RECORD_SYMBOL = 13,	/* struct record_symbol */
	RECORD_FRAME = 14,	/* struct record_frame */
	RECORD_STACK = 15,	/* struct record_stack */
	RECORD_SAMPLE = 16,	/* struct record_at_stack: the thread was running there */
	RECORD_BLOCKING = 17,	/* struct record_at_stack: it blocks there, at its next switch */
	RECORD_TRACEPOINT_FORMAT = 18, /* struct record_tracepoint_format */
	RECORD_TRACEPOINT = 19,	       /* struct record_tracepoint */
	RECORD_TRACEPOINT_TEXT = 20,   /* struct record_tracepoint_text */
	RECORD_CALL = 22,	       /* struct record_call */
	RECORD_FUNCTION = 23,	       /* struct record_function */
	RECORD_IDENTITY = 25,	       /* struct record_identity */
	RECORD_COVERAGE = 28,	       /* struct record_coverage */
	RECORD_OPEN_SPAN = 32,	       /* struct record_open_span */
	RECORD_POSITION = 33,	       /* struct record_position */
	RECORD_STATE = 34,	       /* struct record_state */
	/* wire/signals.h has these five. */
	RECORD_WAIT = 35,
	RECORD_TICK = 36,
	RECORD_THROTTLED = 37,
	RECORD_DISK_IO = 38,
	RECORD_SOCKET = 39,
	RECORD_PROBE = 40, /* struct record_probe */
	RECORD_LOAN = 41,  /* struct record_loan */
};

struct record {
	u16 kind;  /* record_kind */
	u16 words; /* of the whole record */
	u32 tid;   /* always from the kernel; 0 is the idle task */
	u64 time;  /* CLOCK_MONOTONIC ns */
};

/* A run of one thread's events. head.time is when it was copied, so no event in it is later. */
struct record_batch {
	struct record head;
	u32 pid;
	u32 image;	/* with pid, names one table of names; changes at exec */
	u64 sequence;	/* the thread's events before these, stored or lost */
	u64 base;	/* what the events' ticks count from */
	u64 not_before; /* events before this reading of the clock were not asked for */
	u32 count;	/* events in words[] */
	u32 dropped;	/* events that the collector dropped since the last record */
	u32 track;	/* the thread's track at the start of the batch that these came from */
	u16 clock;	/* batch_clock */
	u16 offset;	/* where words[0] lay in that batch */
	u64 words[];
};

struct record_names {
	struct record head;
	u32 pid;
	u32 image;
	u64 entries[]; /* struct name_entry, back to back */
};

/* Of these ids, those that the image does not define itself are strings, as the lender has them. */
struct record_loan {
	struct record head;
	u32 pid;
	u32 image;
	u32 lender_pid;
	u32 lender_image;
	u32 first_id;
	u32 last_id;
};

/* The function that a NAME_CODE lies in. */
struct record_symbol {
	struct record head;
	u32 pid;
	u32 image;
	u32 id;
	u32 reserved;
	char name[]; /* ends in a NUL */
};

enum frame_flag {
	FRAME_IS_KERNEL = 1 << 0,
};

/* Frames and stacks are definitions. Each kind has its own ids, which hold for the whole trace. */
struct record_frame {
	struct record head;
	u32 id;
	u32 flags;    /* frame_flag */
	u64 address;  /* of code in no file, which a CODE_JIT_LOAD may name; otherwise 0 */
	char texts[]; /* the function, the module and any build id in hex, each ended by a NUL */
};

#define STACK_MAX_DEPTH 512

struct record_stack {
	struct record head;
	u32 id;
	u32 depth;    /* 1 to STACK_MAX_DEPTH */
	u32 frames[]; /* innermost first */
};

struct record_at_stack {
	struct record head;
	u32 pid;
	u32 stack;
};

/* A sample that was not taken at the trace's rate, as in a merged trace. */
struct record_weighted_sample {
	struct record_at_stack sample;
	u64 period_ns;
};

#define TRACEPOINT_MAX_NAME 255
#define TRACEPOINT_MAX_SIZE 65535 /* of a format, and of an event's data or text */

/* A definition: how the events of one tracepoint are laid out and printed. */
struct record_tracepoint_format {
	struct record head;
	u64 id;	      /* a hash of the texts, so it means the same in every trace */
	char texts[]; /* the system, the name and tracefs's `format` file, each ended by a NUL */
};

/* How the kernel begins the data of every tracepoint. */
struct tracepoint_common {
	u16 type;
	u8 flags;
	u8 preempt_count;
	u32 tid;
};

#define TRACEPOINT_IN_INTERRUPT 0x58 /* the flags for hard, soft and non-maskable ones */

/* head.tid was on the CPU. */
struct record_tracepoint {
	struct record head;
	u64 format;
	u32 pid; /* 0 if unknown */
	u32 size;
	u8 data[]; /* as the kernel wrote it */
};

/* The same, from a tool that has printed it already. */
struct record_tracepoint_text {
	struct record head;
	u32 pid;
	u32 reserved;
	char texts[]; /* the system, the name and the text, each ended by a NUL */
};

enum call_flag {
	CALL_ENTERS = 1 << 0,	/* the first instruction of a probed function */
	CALL_RETURNS = 1 << 1,	/* a return, or a jump to code that has no probes */
	CALL_JUMPS = 1 << 2,	/* a jump to the start of a probed function */
	CALL_IS_PROBE = 1 << 3, /* no call, but a USDT probe; the id is that of a record_probe */
};

#define CALL_FLAG_BITS 8
#define CALL_FLAG_MASK ((1U << CALL_FLAG_BITS) - 1)

/* The thread has reached a probed instruction. */
struct record_call {
	struct record head;
	u32 pid;
	u32 sequence; /* the thread's earlier records of this kind, stored or lost */
	u64 site;     /* call_flag, and above those the function's id or 0 */
	u64 sp;
	u64 return_address; /* the word at `sp` */
};

/* A definition. The id is a hash of the texts, so it means the same in every trace. */
struct record_function {
	struct record head;
	u64 id;
	char texts[]; /* the file's name and the function, each ended by a NUL */
};

#define PROBE_MAX_VALUES 8
#define PROBE_MAX_STEPS 16
#define PROBE_MAX_TEXT 1024 /* with its NUL */

/* Follows a record_call whose arguments were asked for, within the same record. */
struct call_values {
	u16 present; /* a bit for each value; a null pointer to text is absent */
	u16 cut;     /* likewise: text that was too long, or could not be read */
	u32 text_size;
	u64 values[PROBE_MAX_VALUES]; /* a number, or the length of a text */
				      /* The texts follow, back to back. */
};

/* What a hit does to the task or marker of some name. */
enum probe_step {
	STEP_MARK = 'M',
	STEP_BEGIN = 'B',
	STEP_END = 'E',
	STEP_END_IF_OPEN = 'e',
	/* Ends it and begins another. A first argument that is text can prevent either or both. */
	STEP_RENEW = 'R',
	/* From the one to the other, it fills the gaps that follow other probes' tasks. */
	STEP_OPEN_GAPS = 'G',
	STEP_CLOSE_GAPS = 'g',
	STEP_ENTER = 'C', /* gives arguments to the call of the function that has this id */
};

/* A definition. The id is a hash of the rest, so it means the same in every trace. */
struct record_probe {
	struct record head;
	u64 id;
	u8 types[PROBE_MAX_VALUES]; /* VALUE_U64, VALUE_S64 or VALUE_TEXT */
	/*
	 * Each is ended by a NUL. The first is the domain. Each other is a probe_step and a name,
	 * or an argument of the step before it: the digit of a value, and a key.
	 */
	char texts[];
};

enum thread_name_flag {
	NAMES_THE_PROCESS = 1 << 0, /* as another tracer's file does; it holds until an exec */
};

/* The name that a thread gave itself through ITT. */
struct record_thread_name {
	struct record head;
	u32 pid;
	u32 flags; /* thread_name_flag */
	char name[BATCH_THREAD_NAME_SIZE];
};

/* Why a thread left its CPU. Up to SWITCH_PREEMPTED these are the bits that ftrace prints. */
enum switch_state {
	SWITCH_RUNNABLE = 0,
	SWITCH_SLEEPING = 1 << 0,
	SWITCH_UNINTERRUPTIBLE = 1 << 1,
	SWITCH_STOPPED = 1 << 2,
	SWITCH_TRACED = 1 << 3,
	SWITCH_DEAD = 1 << 4,
	SWITCH_ZOMBIE = 1 << 5,
	SWITCH_PARKED = 1 << 6,
	SWITCH_IDLE = 1 << 7,
	SWITCH_PREEMPTED = 1 << 8,
	SWITCH_IO_WAIT = 1 << 9, /* added to one of the others */
	SWITCH_THROTTLED =
		1 << 10, /* added to a runnable state: its cgroup has used up its quota */
};

/* head.tid leaves the CPU. */
struct record_switch {
	struct record head;
	u32 prev_pid;
	u32 next_pid;
	u32 next_tid;
	u16 prev_state; /* switch_state */
	u8 prev_prio;	/* the kernel's priority plus 1, since deadline tasks have -1 */
	u8 next_prio;
	char next_comm[COMM_SIZE];
};

enum wake_context {
	WAKE_BY_THREAD = 0,
	WAKE_BY_SOFTIRQ = 1,
	WAKE_BY_HARDIRQ = 2,
	WAKE_BY_UNKNOWN = 3, /* this kernel does not let us tell */
};

/* head.tid was on the CPU; it is the waker only if the context says so. */
struct record_wake {
	struct record head;
	u32 woken_tid;
	u16 woken_cpu; /* where it last ran */
	u8 woken_prio; /* plus 1 */
	u8 context;    /* wake_context */
};

enum task_flag {
	TASK_IS_TARGET = 1 << 0,
	TASK_IS_LAST = 1 << 1, /* RECORD_EXIT: the process ends with this thread */
};

struct record_task {
	struct record head;
	u32 pid;
	u32 other_tid;
	u32 parent_pid;
	u32 flags; /* task_flag */
	char comm[COMM_SIZE];
};

/* A recorder in a pid namespace adds this to the outermost ids of threads that it cannot see. */
#define FOREIGN_ID_BASE 5000000U

/* A definition: who the target with this pid is, from head.time on. */
struct record_identity {
	struct record head;
	u32 pid;	   /* as in all other records: in the recorder's pid namespace */
	u32 outer_pid;	   /* in the machine's first one */
	u32 inner_pid;	   /* in its own */
	u32 pid_namespace; /* the inode number of that */
	u64 cgroup_id;
	char cgroup[]; /* its path in the machine's cgroup v2 tree; ends in a NUL */
};

enum loss_kind {
	LOSS_ITT = 0,	     /* application events */
	LOSS_SCHED = 1,	     /* switches and wake-ups */
	LOSS_PROCESS = 2,    /* forks, execs, exits and renames */
	LOSS_UNREAD = 3,     /* batches that could not be read, of an unknown number of events */
	LOSS_STACK = 4,	     /* samples, and stacks where a thread blocked */
	LOSS_TRACEPOINT = 5, /* the events of `record -e` */
	LOSS_KINDS,
};

/* `count` things were lost on the chunk's CPU between head.time and `until`. */
struct record_loss {
	struct record head;
	u64 until;
	u64 count;
	u32 what; /* loss_kind */
	u32 reserved;
};

/* A merged trace adds this, times the host's number, to every pid and tid but 0. */
#define IDS_PER_HOST 10000000U
#define MAX_HOSTS 214

/*
 * In a merged trace: it has every switch of the thread, or else of the process, or else of the
 * host, from head.time to `until`. One that ends as it begins stands where another ends.
 */
struct record_coverage {
	struct record head;
	u64 until;
	u32 pid;
	u32 host;
};

/* The next three open a dump or a rotated part, and tell what it has missed. */

/* head.tid began this earlier. The tasks of one stack come outermost first. */
struct record_open_span {
	struct record head;
	u32 pid;
	u32 image;
	u32 track;
	u32 depth;
	u64 start;
	u64 id[3];
	u64 parent_id[3];
	u64 hidden_below; /* open tasks just around it that were not recorded */
	u64 sp;		  /* with the next, as in the record_call that began a call */
	u64 return_address;
	u16 kind;  /* span_kind */
	u16 scope; /* scope */
	u32 is_call;
	char texts[]; /* the domain and the name, each ended by a NUL */
};

/* How far the thread's events had come. It follows the thread's open tasks. */
struct record_position {
	struct record head;
	u32 pid;
	u32 image;
	u32 track;
	u32 call_sequence; /* of its next record_call */
	u64 sequence;	   /* of its next batch */
	u64 hidden;	   /* open tasks within the innermost that were not recorded */
};

struct record_state {
	struct record head;
	u32 pid;
	u32 stack;	  /* where it blocked, or 0 */
	u32 cpu;	  /* where it runs or last ran */
	u16 state;	  /* 0 running, 1 runnable, 2 blocked */
	u16 switch_state; /* how it last left a CPU */
};

/* One instant on every clock. */
struct clock_point {
	u64 counter; /* the CPU's own; 0 where it is not used */
	u64 monotonic;
	u64 raw;
	u64 boot;
	u64 real;
};

#define RECORD_HEAD(record_kind, type) .kind = (record_kind), .words = sizeof(type) / 8
