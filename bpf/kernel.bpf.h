/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/* The few kernel types that the programs read. CO-RE finds each field in the running kernel. */
#pragma once

#include <linux/bpf.h>
#include <linux/ptrace.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "wire/types.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
	int counter;
} atomic_t;

struct signal_struct {
	atomic_t live;
	unsigned int flags;
};

struct rq {
	u64 prev_steal_time;
};

struct cfs_rq {
	struct rq *rq;
	int throttle_count;
	u64 throttled_clock_pelt_time;
};

struct sched_entity {
	struct cfs_rq *cfs_rq;
};

struct thread_info {
	u32 cpu;
	union {
		struct {
			u32 count;
		} preempt; /* arm64 */
	};
};

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct kernfs_node {
	const char *name;
	u64 id;
};

struct cgroup {
	int level;
	struct kernfs_node *kn;
	struct cgroup *ancestors[];
};

struct css_set {
	struct cgroup_subsys_state *subsys[1];
	struct cgroup *dfl_cgrp;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

struct list_head {
	struct list_head *prev;
};

typedef struct {
	u32 val;
} kuid_t;

typedef struct {
	u32 val;
} kgid_t;

struct cred {
	kuid_t fsuid;
	kgid_t fsgid;
};

typedef struct {
	unsigned long sig[1];
} sigset_t;

struct task_io_accounting {
	u64 syscr;
	u64 syscw;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state;
	unsigned int flags;
	int prio;
	struct sched_entity se;
	bool throttled; /* since Linux 6.18 */
	int exit_state;
	unsigned int in_iowait : 1;
	int pid;
	int tgid;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct list_head children;
	struct list_head sibling;
	struct mm_struct *mm;
	struct completion *vfork_done;
	const struct cred *cred;
	char comm[16];
	struct signal_struct *signal;
	struct pid *thread_pid;
	struct css_set *cgroups;
	void *stack;
	struct task_io_accounting ioac;
	int on_cpu;
	int softirq_disable_cnt; /* on PREEMPT_RT */
	u64 utime;
	u64 stime;
	unsigned long min_flt;
	unsigned long maj_flt;
	struct files_struct *files;
	sigset_t blocked;
	struct reclaim_state *reclaim_state;
	struct capture_control *capture_control;
};

#pragma clang attribute pop

/* From include/linux/sched.h. */
#define TASK_RUNNING 0
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_REPORT 0x7f
#define TASK_NOLOAD 0x400
#define TASK_RTLOCK_WAIT 0x1000
#define TASK_FROZEN 0x8000
#define PF_EXITING 0x4
#define PF_IO_WORKER 0x10
#define PF_KTHREAD 0x200000

#define UINT32_MAX 0xffffffffU

/* From include/linux/sched/signal.h. */
#define SIGNAL_GROUP_EXIT 0x4

/* From include/linux/sched/prio.h. */
#define MAX_RT_PRIO 100

/* From include/uapi/asm-generic/errno-base.h. */
#define EBUSY 16

/* From include/linux/preempt.h. */
#define PREEMPT_IN_SOFTIRQ 0x100
#define SOFTIRQ_MASK 0xff00

/* Since Linux 6.2, which is also when sleepable programs began to need them. */
extern void bpf_rcu_read_lock(void) __ksym __weak;
extern void bpf_rcu_read_unlock(void) __ksym __weak;
