/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/* Records of what the scheduler does, and of threads that come and go. */
#pragma once

#include "bpf/quotas.bpf.h"

static __always_inline bool wants_sched_of(struct task_struct *task)
{
	return settings.sched_scope == SCHED_SCOPE_ALL ||
	       (settings.sched_scope == SCHED_SCOPE_TARGET && may_be_target(task));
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
	struct sleeper *sleeper = sleeper_of(prev);
	u16 state = switch_state(preempted, prev, prev_state);
	u64 now = bpf_ktime_get_ns();
	struct record_switch *record;

	if (state & SWITCH_THROTTLED)
		note_throttling(prev);
	send_throttling(out, next, now);
	if (prev->pid)
		*sleeper = (struct sleeper){ now, prev->pid,
					     state == SWITCH_SLEEPING ? peek_at(prev)
								      : (struct peek){} };
	record = output__reserve(out, sizeof(*record));
	if (!record) {
		count_loss(LOSS_SCHED, 1);
		return;
	}
	record->head = (struct record){ RECORD_HEAD(RECORD_SWITCH, *record), tid_of(prev), now };
	record->prev_pid = pid_of(prev);
	if (settings.in_pid_namespace && prev->exit_state)
		recall_ids(prev, &record->head.tid, &record->prev_pid);
	record->next_pid = pid_of(next);
	record->next_tid = tid_of(next);
	if (settings.in_pid_namespace && next->exit_state)
		recall_ids(next, &record->next_tid, &record->next_pid);
	record->prev_state = state;
	record->prev_prio = prev->prio + 1;
	record->next_prio = next->prio + 1;
	/* By words: the compiler would copy an array of char byte by byte. */
	((u64 *)record->next_comm)[0] = ((u64 *)next->comm)[0];
	((u64 *)record->next_comm)[1] = ((u64 *)next->comm)[1];
	output__submit(out, record, sizeof(*record));
}

static __always_inline void explain_wake(struct cpu_state *cpu, struct task_struct *current,
					 struct task_struct *woken,
					 struct record_sourced_wake *record)
{
	struct sleep_facts facts;
	u64 timer;
	const struct origin origin = find_origin(cpu, current, record->wake.context, &timer);
	/* A timer that is set for one sleep lies on the sleeper's stack. */
	bool is_own_timer = timer && timer - (u64)woken->stack < KERNEL_STACK_SIZE;

	record->sender_tid = origin.tid;
	record->source = is_own_timer ? SOURCE_OWN_TIMER : origin.source;
	if (!record->source && woken->signal->flags & SIGNAL_GROUP_EXIT &&
	    !(woken->flags & PF_EXITING))
		record->source = SOURCE_DEATH;
	if (!is_worth_describing(cpu, woken, record->wake.head.time))
		return;
	facts = (struct sleep_facts){ .task = (u64)woken,
				      .packet = origin.source && !timer ? waking_packet(cpu) : 0,
				      .timer_function = is_own_timer ? 0 : origin.timer_function,
				      .time = record->wake.head.time };
	if (is_own_timer && woken->__state & TASK_UNINTERRUPTIBLE && is_over_memory_high(&facts))
		facts.flags = WAIT_OVER_HIGH;
	/* Of the kernel's own threads there is nothing more to tell. */
	if (!(woken->flags & PF_KTHREAD))
		describe_sleep(woken, &facts);
}

static __always_inline void send_wake(const struct output *out, struct task_struct *woken)
{
	struct task_struct *current = bpf_get_current_task_btf();
	struct record_sourced_wake record = { {
		.head = { RECORD_HEAD(RECORD_WAKE, record), tid_of(current), bpf_ktime_get_ns() },
		.woken_tid = tid_of(woken),
		.woken_cpu = woken->thread_info.cpu,
		.woken_prio = woken->prio + 1,
		.context = wake_context(out->cpu, current),
	} };
	u32 size;

	explain_wake(out->cpu, current, woken, &record);
	size = record.source ? sizeof(record) : sizeof(record.wake);
	record.wake.head.words = size / 8;
	if (!output__write(out, &record, size))
		count_loss(LOSS_SCHED, 1);
}

/* For a sleep whose beginning, or whose end, the recording does not see. */
static __always_inline void send_sleeper(const struct output *out, struct task_struct *task)
{
	struct record_state record = { { RECORD_HEAD(RECORD_STATE, record), tid_of(task) },
				       pid_of(task),
				       .cpu = task->thread_info.cpu,
				       .state = 2 };
	struct sleep_facts facts = { .task = (u64)task, .draft = 1 };
	u8 is_on_cpu = 0; /* an int in older kernels */

	record.switch_state = switch_state(false, task, task->__state);
	if (!(record.switch_state &
	      (SWITCH_SLEEPING | SWITCH_UNINTERRUPTIBLE | SWITCH_STOPPED | SWITCH_TRACED)) ||
	    bpf_core_read(&is_on_cpu, sizeof(is_on_cpu), &task->on_cpu) || is_on_cpu)
		return;
	/* Last, so that a wake-up in between comes first, and the reader passes this over. */
	record.head.time = facts.time = bpf_ktime_get_ns();
	if (!output__write(out, &record, sizeof(record)))
		count_loss(LOSS_SCHED, 1);
	describe_sleep(task, &facts);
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

	if (!is_recording ||
	    (!target && settings.sched_scope != SCHED_SCOPE_ALL && !may_be_target(task)))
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
