/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/* What the BPF programs and the recorder share, apart from the records. */
#pragma once

#include "wire/signals.h"

enum sched_scope {
	SCHED_SCOPE_ALL,
	SCHED_SCOPE_TARGET,
	SCHED_SCOPE_NONE,
};

/* Who is recorded, besides the processes that the recorder marks and their children. */
enum target_scope {
	TARGET_SCOPE_CHOSEN,
	TARGET_SCOPE_MACHINE,
	TARGET_SCOPE_CGROUP,
};

/* Whose sockets are watched for requests. */
enum request_scope {
	REQUESTS_AUTO, /* of targets with no markup */
	REQUESTS_SOCKETS,
	REQUESTS_OFF,
};

/* A batch probe's cookie: which word of pt_regs holds the batch's address, or leads to it. */
#define PROBE_ARGUMENT(word, in_memory, distance) \
	((u64)(u32)(distance) << 32 | (u64)(in_memory) << 8 | (word))

enum fetch_kind {
	FETCH_NOTHING,
	FETCH_UNSIGNED,
	FETCH_SIGNED,
	FETCH_TEXT,
	FETCH_SIZED_TEXT, /* its length is the next argument */
};

/* How the arguments of a probe or a function become a struct call_values. */
struct fetch_plan {
	struct fetch {
		u8 kind;     /* fetch_kind */
		u8 argument; /* from 0 */
		u8 bits;     /* of a number */
	} values[PROBE_MAX_VALUES];
};

#define CGROUP_NAME_SIZE 256
#define CGROUP_PLACE_NAMES 16

/* A cgroup by its path, which stays when it is removed and made again, as its id does not. */
struct cgroup_place {
	u64 base_id; /* of the cgroup that the names start from */
	u32 name_count;
	u64 names[CGROUP_PLACE_NAMES][CGROUP_NAME_SIZE / 8]; /* text, padded with NULs */
};

/* Fixed before the load, so the verifier drops the code that is not used. */
struct settings {
	u32 scope;
	u32 recorder_pid;
	u32 sched_scope;
	u32 wake_up_bytes; /* wake the recorder after this much has gone into a ring */
	u32 ring_bytes;	   /* at first */
	u32 stack_ring_bytes;
	u32 requests;	  /* request_scope */
	u64 salt;	  /* hides the kernel's addresses in the ids of objects */
	u32 hardirq_mask; /* the bits of the preemption count that mean an interrupt handler */
	/* From a CPU's run queue to its preemption count; 0 if unknown. Only x86 needs it. */
	s64 preempt_count_offset;
	u32 sample_hz; /* 0 for no samples */
	bool want_blocking_stacks;
	bool follow_children;
	bool want_offspring;
	bool start_paused;
	bool want_sync;
	bool want_heap;
	bool want_calls; /* for -u, --probe and --probes */
	bool has_rcu_kfuncs;
	bool refuses_lookups; /* of task storage, while another is under way on the CPU */
	bool has_spare_hooks;
	bool in_pid_namespace;
	bool never;		    /* false, which the verifier knows and the compiler does not */
	struct cgroup_place cgroup; /* for TARGET_SCOPE_CGROUP */
};

/* Who set off the packet or the timer that a CPU is handling. */
struct origin {
	u64 timer_function;
	u32 tid;
	u32 source; /* wake_source */
};

/* One for each CPU. The recorder maps these, and takes the losses out of them. */
struct cpu_state {
	u64 lost[LOSS_KINDS];
	/* Not sent, but still in their batch: lost only if that holds when the recording ends. */
	s64 owed[LOSS_KINDS];
	u64 first_loss_time; /* 0 if there was none since the recorder last looked */
	u64 last_loss_time;
	u64 preempt_count_address;
	u32 unsignalled_bytes;
	bool is_idle;
	int holder; /* the kernel's id of the thread that the last switch went to */

	/* See origins.bpf.h. A softirq can be preempted on PREEMPT_RT, so each names its thread. */
	u64 packet, timer, hrtimer; /* that are being handled, or 0 */
	int packet_host, timer_host, hrtimer_host;
	struct origin of_packet;

	u64 utime, stime, steal; /* as an hrtimer began */
	u32 tick_ns;
	u32 brief_sleeps;
	struct record_disk_io disk_io; /* the latest, with the bytes that have come since */
} __attribute__((aligned(128)));

/* Task storage. */
struct task_state {
	/* These seven hold for the process, in its leader. The recorder sets the first two. */
	bool is_target;
	bool is_adopted;    /* for being in the scope, which its children need not be */
	bool has_ended;	    /* counted in ended_leaders */
	bool has_collector; /* one has reached the probe since the last exec */
	u32 is_counted;	    /* in live_children */
	u32 image;
	u32 names_sent; /* bytes */

	u64 batch;	   /* its address, or 0 */
	u64 cursor;	   /* how far it has been sent, as in batch_header.fill */
	u64 sequence;	   /* events sent or lost */
	u64 owed_events;   /* this thread's part of cpu_state.owed */
	u32 call_sequence; /* as in record_call */
	u32 tid;	   /* when the batch was announced; an exec can change it */
	u32 last_tid;	   /* in a pid namespace, whose ids a thread loses before it ends */
	u32 last_pid;
	u32 dropped;	  /* batch_header.dropped as last sent */
	u16 name_version; /* likewise */
	bool owes_unread; /* its batch could not be read at the last try */
	bool owes_names;  /* its process has names that are still to be sent */
	/* The probe's program can be preempted; no other hook drains meanwhile. */
	bool is_draining;

	bool has_accepted; /* for the process, in its leader */
	/* As of the last tick that found it running. */
	u8 activity;
	u8 signal; /* whose handler it may be in, or 0 */
	u64 faults;
	u64 call;	  /* a hash of its registers in a system call, or 0 */
	s32 hooked_event; /* tells a spare hook that the first one has seen to it */
};

/* What the recorder may still want to know of a target that has ended. */
struct target_facts {
	u32 user;
	u32 group;
	char comm[COMM_SIZE];
	bool has_collector;
};

#define CGROUP_PATH_SIZE 768

/* Becomes a struct record_identity. */
struct raw_identity {
	u64 time;
	u64 cgroup_id;
	u32 pid;
	u32 outer_pid;
	u32 inner_pid;
	u32 pid_namespace;
	u64 path_length;
	char path[CGROUP_PATH_SIZE];
};

/* A process that may bring a collector along. */
struct arrival {
	u64 time;
	u32 pid;
	u32 is_exec; /* or else it was moved into the cgroup */
};

#define RAW_STACK_KERNEL_DEPTH 64
#define RAW_STACK_LINKS 128
#define RAW_STACK_TOP_BYTES 8192
#define RAW_STACK_DEEP_BYTES 65536 /* of the processes in the map deep_stacks */

/*
 * A thread's stacks before unwinding. The top of the user stack lets the recorder get through code
 * that has no frame pointers, such as most C libraries; the chain of links reaches beyond it.
 */
struct raw_stack {
	struct record_at_stack record; /* with no stack yet */
	u32 cpu;
	u32 kernel_depth;
	u32 link_count;
	u32 top_size;
	u64 ip; /* 0 if there is no user stack */
	u64 sp;
	u64 fp;
	u64 link_register; /* on arm64 */
	u64 top_address;
	u64 kernel[RAW_STACK_KERNEL_DEPTH];
	struct {
		u64 fp;
		u64 return_address;
	} links[RAW_STACK_LINKS]; /* the first lies at `fp`, and each next at the one before's */
	u8 top[];
};
