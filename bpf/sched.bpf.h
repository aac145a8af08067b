/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/* Records of what the scheduler does, and of threads that come and go. */
#pragma once

#include "bpf/targets.bpf.h"

static __always_inline bool wants_sched_of(struct task_struct *task)
{
	return settings.sched_scope == SCHED_SCOPE_ALL ||
	       (settings.sched_scope == SCHED_SCOPE_TARGET && is_target(task));
}

/* Whether its cgroup, or one above, has used up its CPU quota. Real-time threads have none. */
static __always_inline u16 throttled_flag(struct task_struct *task)
{
	/* Such a kernel lets a thread run on until it returns to user space. */
	if (bpf_core_field_exists(task->throttled))
		return task->throttled && task->prio >= MAX_RT_PRIO ? SWITCH_THROTTLED : 0;
	if (!bpf_core_field_exists(task->se.cfs_rq->throttle_count) ||
	    !bpf_core_field_exists(task->se.cfs_rq))
		return 0;
	return task->se.cfs_rq->throttle_count && task->prio >= MAX_RT_PRIO ? SWITCH_THROTTLED : 0;
}

/* As the kernel's __trace_sched_switch_state() and __task_state_index(). */
static __always_inline u16 switch_state(bool preempted, struct task_struct *prev, u32 state)
{
	u32 report = (state | prev->exit_state) & TASK_REPORT;

	if (preempted)
		return SWITCH_PREEMPTED | throttled_flag(prev);
	/* A signal can cancel the sleep after the scheduler has read `state`. */
	if (state == TASK_RUNNING || prev->__state == TASK_RUNNING)
		return SWITCH_RUNNABLE | throttled_flag(prev);
	if (state & TASK_NOLOAD && state & TASK_UNINTERRUPTIBLE)
		return SWITCH_IDLE;
	if (state & (TASK_RTLOCK_WAIT | TASK_FROZEN) || !report)
		return SWITCH_UNINTERRUPTIBLE;
	// NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): inside libbpf's macro
	return report | (BPF_CORE_READ_BITFIELD(prev, in_iowait) ? SWITCH_IO_WAIT : 0);
}

static __always_inline void recall_ids(struct task_struct *task, u32 *tid, u32 *pid)
{
	struct task_state *state = find_state(task);

	if (state && state->last_tid && *tid >= FOREIGN_ID_BASE) {
		*tid = state->last_tid;
		*pid = state->last_pid;
	}
}

static __always_inline void send_switch(const struct output *out, bool preempted,
					struct task_struct *prev, struct task_struct *next,
					u32 prev_state)
{
	struct record_switch *record =
		output__begin(out, RECORD_SWITCH, sizeof(*record), tid_of(prev), LOSS_SCHED);

	if (!record)
		return;
	record->prev_pid = pid_of(prev);
	if (settings.in_pid_namespace && prev->exit_state)
		recall_ids(prev, &record->head.tid, &record->prev_pid);
	record->next_pid = pid_of(next);
	record->next_tid = tid_of(next);
	if (settings.in_pid_namespace && next->exit_state)
		recall_ids(next, &record->next_tid, &record->next_pid);
	record->prev_state = switch_state(preempted, prev, prev_state);
	record->prev_prio = prev->prio + 1;
	record->next_prio = next->prio + 1;
	/* By words: the compiler would copy an array of char byte by byte. */
	((u64 *)record->next_comm)[0] = ((u64 *)next->comm)[0];
	((u64 *)record->next_comm)[1] = ((u64 *)next->comm)[1];
	output__submit(out, record, sizeof(*record));
}

/*
 * On x86 the count is a per-CPU variable, which BPF can name only on kernels that keep the symbols
 * of data. It lies at a known distance from the run queue, and the current task leads to that.
 */
static __always_inline bool read_preempt_count(struct cpu_state *cpu, struct task_struct *current,
					       u32 *count)
{
	if (bpf_core_field_exists(current->thread_info.preempt)) {
		*count = current->thread_info.preempt.count;
		return true;
	}
	if (!settings.preempt_count_offset || !bpf_core_field_exists(current->se.cfs_rq))
		return false;
	if (!cpu->preempt_count_address) {
		u64 run_queue = (u64)BPF_CORE_READ(current, se.cfs_rq, rq);

		if (!run_queue)
			return false;
		cpu->preempt_count_address = run_queue + settings.preempt_count_offset;
	}
	return !bpf_probe_read_kernel(count, sizeof(*count), (void *)cpu->preempt_count_address);
}

static __always_inline u8 wake_context(struct cpu_state *cpu, struct task_struct *current)
{
	u32 count = 0;

	if (!read_preempt_count(cpu, current, &count))
		return current->pid ? WAKE_BY_UNKNOWN : WAKE_BY_HARDIRQ;
	if (count & settings.hardirq_mask)
		return WAKE_BY_HARDIRQ;
	return count & PREEMPT_IN_SOFTIRQ ? WAKE_BY_SOFTIRQ : WAKE_BY_THREAD;
}

static __always_inline void send_wake(const struct output *out, struct task_struct *woken)
{
	struct task_struct *current = bpf_get_current_task_btf();
	struct record_wake *record =
		output__begin(out, RECORD_WAKE, sizeof(*record), tid_of(current), LOSS_SCHED);

	if (!record)
		return;
	record->woken_tid = tid_of(woken);
	record->woken_cpu = woken->thread_info.cpu;
	record->woken_prio = woken->prio + 1;
	record->context = wake_context(out->cpu, current);
	output__submit(out, record, sizeof(*record));
}

struct task_news {
	enum record_kind kind;
	u32 other_tid;
	u32 flags;
	const char *new_comm; /* if the task does not have it yet */
};

static __always_inline void send_task_as(const struct output *out, struct task_struct *task,
					 struct task_news news, bool target)
{
	struct record_task *record;

	if (!is_recording || (!target && settings.sched_scope != SCHED_SCOPE_ALL))
		return;
	/* RECORD_ON_CPU is sent again and again, so missing one loses nothing. */
	record = output__reserve(out, sizeof(*record));
	if (!record) {
		if (news.kind != RECORD_ON_CPU)
			count_loss(LOSS_PROCESS, 1);
		return;
	}
	*record = (struct record_task){
		.head = { RECORD_HEAD(news.kind, *record), .tid = tid_of(task),
			  .time = bpf_ktime_get_ns() },
		.pid = pid_of(task),
		.other_tid = news.other_tid,
		.parent_pid = pid_of(task->real_parent),
		.flags = news.flags | (target ? TASK_IS_TARGET : 0),
	};
	if (news.kind == RECORD_RENAME)
		bpf_probe_read_kernel_str(record->comm, sizeof(record->comm), news.new_comm);
	else
		bpf_probe_read_kernel_str(record->comm, sizeof(record->comm), task->comm);
	/* A new program may bring a collector to attach to, and an exit may end the recording. */
	if (target && (news.kind == RECORD_EXEC || news.flags & TASK_IS_LAST))
		bpf_ringbuf_submit(record, BPF_RB_FORCE_WAKEUP);
	else
		output__submit(out, record, sizeof(*record));
}

static __always_inline void send_task(const struct output *out, struct task_struct *task,
				      struct task_news news)
{
	send_task_as(out, task, news, is_target(task));
}
