/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/*
 * Samples what the targets' running is, on the scheduler's own tick. So it adds no interrupt, and
 * an idle CPU stays idle. The tick is the hrtimer during which a thread is charged CPU time, and
 * whether that is user or system time says where the thread was.
 */
#pragma once

#include "bpf/sched.bpf.h"

#define LEAST_STOLEN_NS 500000
#define LEAST_FAULTS 16
#define SIG_IGN 1

static __always_inline u64 stolen_so_far(struct task_struct *task)
{
	if (!bpf_core_field_exists(task->se.cfs_rq) ||
	    !bpf_core_field_exists(struct rq, prev_steal_time))
		return 0;
	return task->se.cfs_rq->rq->prev_steal_time;
}

SEC("tp_btf/hrtimer_expire_entry")
int BPF_PROG(signal_hrtimer, struct hrtimer *timer)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct cpu_state *cpu = this_cpu();

	if (!cpu)
		return 0;
	cpu->hrtimer = (u64)timer;
	cpu->hrtimer_host = task->pid;
	cpu->utime = task->utime;
	cpu->stime = task->stime;
	cpu->steal = stolen_so_far(task);
	return 0;
}

/* A signal stays blocked while its handler runs. */
SEC("tp_btf/signal_deliver")
int BPF_PROG(signal_handler, int signal, void *info, u64 *action)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *thread = is_recording ? find_state(task) : NULL;
	u64 handler = 0;

	if (thread && !bpf_probe_read_kernel(&handler, sizeof(handler), action) &&
	    handler > SIG_IGN)
		thread->signal = signal;
	return 0;
}

static __always_inline bool is_in_handler(struct task_struct *task, struct task_state *thread)
{
	if (thread->signal && !(task->blocked.sig[0] >> ((thread->signal - 1) & 63) & 1))
		thread->signal = 0;
	return thread->signal;
}

/* Two calls from one loop mostly differ in some register, and reads and writes are counted. */
static __always_inline u64 hash_registers(struct task_struct *task)
{
	const u64 *words = (const u64 *)registers_of(task);
	u64 hash =
		bpf_core_field_exists(task->ioac.syscr) ? task->ioac.syscr + task->ioac.syscw : 0;

#pragma unroll
	for (u32 i = 0; i < sizeof(user_regs) / sizeof(u64); i++)
		hash = hash * 0x9e3779b97f4a7c15 + words[i];
	return hash | 1;
}

static __always_inline u8 find_activity(struct cpu_state *cpu, struct task_struct *task,
					struct task_state *thread, const struct record_tick *tick)
{
	u32 count = 0;

	if (task->utime != cpu->utime)
		return is_in_handler(task, thread) ? ACTIVITY_SIGNAL : ACTIVITY_USER;
	if (read_preempt_count(cpu, task, &count) && count & PREEMPT_IN_SOFTIRQ)
		return ACTIVITY_SOFTIRQ;
	if (is_reclaiming(task))
		return ACTIVITY_RECLAIM;
	if (tick->syscall != NO_SYSCALL)
		return ACTIVITY_SYSCALL;
	return tick->faults ? ACTIVITY_FAULT : ACTIVITY_USER;
}

static __always_inline u32 stolen_in_tick(const struct output *out, struct task_struct *task)
{
	u64 stolen = stolen_so_far(task) - out->cpu->steal;

	return stolen < LEAST_STOLEN_NS ? 0 : stolen < UINT32_MAX ? stolen : UINT32_MAX;
}

static __always_inline void write_tick(const struct output *out, struct record_tick *tick)
{
	tick->head.time = bpf_ktime_get_ns();
	if (!output__write(out, tick, sizeof(*tick)))
		count_loss(LOSS_SCHED, 1);
}

/* A target may be waiting for this thread, or for its CPU, and must not blame it for that time. */
static __always_inline void send_steal(const struct output *out, struct task_struct *task)
{
	struct record_tick tick = { { RECORD_HEAD(RECORD_TICK, tick), tid_of(task) },
				    pid_of(task),
				    NO_SYSCALL,
				    .stolen_ns = stolen_in_tick(out, task) };

	if (tick.stolen_ns)
		write_tick(out, &tick);
}

static __always_inline void send_tick(const struct output *out, struct task_struct *task,
				      struct task_state *thread, u64 charged)
{
	u64 faults = task->min_flt + task->maj_flt, hash;
	const struct call call = call_of(task);
	struct record_tick tick = { { RECORD_HEAD(RECORD_TICK, tick), tid_of(task) },
				    pid_of(task),
				    call.number,
				    call.abi };

	if (charged > out->cpu->tick_ns)
		out->cpu->tick_ns = charged;
	tick.period_ns = out->cpu->tick_ns;
	tick.stolen_ns = stolen_in_tick(out, task);
	tick.faults = thread->faults ? faults - thread->faults + 1 : 0;
	tick.activity = charged ? find_activity(out->cpu, task, thread, &tick) : thread->activity;
	/* A soft interrupt or reclaim in the middle of a call does not make it another. */
	hash = tick.syscall == NO_SYSCALL ? 0 : hash_registers(task);
	tick.is_same_call = hash && hash == thread->call;
	thread->call = hash;
	if (thread->faults && !tick.activity && !thread->activity && !tick.stolen_ns &&
	    tick.faults < LEAST_FAULTS) {
		thread->faults = faults + 1;
		return;
	}
	thread->faults = faults + 1; /* never 0 again */
	thread->activity = tick.activity;
	write_tick(out, &tick);
}

SEC("tp_btf/hrtimer_expire_exit")
int signal_hrtimer_exit(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *thread;
	struct output out;
	u64 charged;

	if (!output__open(&out))
		return 0;
	if (!is_recording || !task->pid || !out.cpu->hrtimer ||
	    out.cpu->hrtimer_host != task->pid) {
		out.cpu->hrtimer = 0;
		return 0;
	}
	out.cpu->hrtimer = 0;
	charged = task->utime - out.cpu->utime + task->stime - out.cpu->stime;
	if (!charged && stolen_so_far(task) == out.cpu->steal)
		return 0;
	/* Some kernels hide a switch now and then. This keeps the doubtful time short. */
	if (out.cpu->holder != task->pid)
		send_task(&out, task, (struct task_news){ .kind = RECORD_ON_CPU });
	out.cpu->holder = task->pid;
	thread = find_state(task);
	if (thread && is_target(task))
		send_tick(&out, task, thread, charged);
	else if (settings.sched_scope == SCHED_SCOPE_ALL)
		send_steal(&out, task);
	return 0;
}
