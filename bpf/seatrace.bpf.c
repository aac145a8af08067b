// SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause)
/*
 * The hooks. Each one that can be the last to see a thread's memory for a while drains its batch
 * first, so a CPU's ring holds application and scheduler events together, in order.
 */
#include "bpf/calls.bpf.h"
#include "bpf/disks.bpf.h"
#include "bpf/drain.bpf.h"
#include "bpf/sched.bpf.h"
#include "bpf/scope.bpf.h"
#include "bpf/sockets.bpf.h"
#include "bpf/spare.bpf.h"
#include "bpf/stacks.bpf.h"
#include "bpf/ticks.bpf.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

bool saw_collector = false;

/* See PROBE_ARGUMENT. */
static __always_inline long read_probe_argument(struct pt_regs *ctx, long *value)
{
	u64 cookie = bpf_get_attach_cookie(ctx);
	long err = bpf_probe_read_kernel(value, sizeof(*value), (u64 *)ctx + (u8)cookie);

	if (err || !(cookie & PROBE_ARGUMENT(0, true, 0)))
		return err;
	return bpf_probe_read_user(value, sizeof(*value), (void *)(*value + (s32)(cookie >> 32)));
}

/* The recorder makes this one sleepable, so that it can read pages that are not present. */
SEC("uprobe")
int on_batch(struct pt_regs *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *thread, *process, *lender;
	long address = 0;

	stay_on_thread_stack(ctx);
	if (!is_recording || read_probe_argument(ctx, &address))
		return 0;
	thread = make_state(task);
	/* The storage outlives this read-side section: a leader is freed after its last thread. */
	if (settings.has_rcu_kfuncs)
		bpf_rcu_read_lock();
	process = make_state(task->group_leader);
	lender = lender_of(task);
	if (settings.has_rcu_kfuncs)
		bpf_rcu_read_unlock();
	if (!thread || !process)
		count_loss(LOSS_UNREAD, 1);
	adopt_at_probe(task, process);
	if (!thread || !process || !process->is_target)
		return 0;
	if (!saw_collector)
		saw_collector = true;
	process->has_collector = true;
	drain_in_probe(thread, process, lender, address);
	return 0;
}

/* Attaching this raises a probe's semaphore, which asks the collector for a class of events. */
SEC("uprobe")
int on_class_probe(struct pt_regs *ctx)
{
	return 0;
}

/* Loaded only for -g. It is attached before on_switch, so its record comes before the switch's. */
SEC("tp_btf/sched_switch")
int BPF_PROG(on_blocking, bool preempted, struct task_struct *prev, struct task_struct *next,
	     unsigned int prev_state)
{
	if (is_recording && !preempted && prev_state != TASK_RUNNING && !prev->exit_state &&
	    prev->__state != TASK_RUNNING && is_target(prev))
		send_stack(ctx, RECORD_BLOCKING);
	return 0;
}

/* Loaded only for -F. */
SEC("perf_event")
int on_sample(void *ctx)
{
	if (is_recording && is_target(bpf_get_current_task_btf()))
		send_stack(ctx, RECORD_SAMPLE);
	return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *prev, struct task_struct *next,
	     unsigned int prev_state)
{
	struct output out;

	if (!is_recording || !output__open(&out))
		return 0;
	out.cpu->is_idle = !next->pid;
	out.cpu->holder = next->pid;
	if (prev->pid)
		drain_current(prev, find_state(prev), DRAIN_IN_PASSING);
	if (out.cpu->disk_io.bytes)
		send_disk_io(&out, bpf_ktime_get_ns());
	if (wants_sched_of(prev) || wants_sched_of(next))
		send_switch(&out, preempted, prev, next, prev_state);
	return 0;
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *woken)
{
	struct output out;

	if (is_recording && wants_sched_of(woken) && output__open(&out))
		send_wake(&out, woken);
	return 0;
}

/* The recorder runs this on each busy CPU: a thread that never leaves one holds back its tail. */
SEC("raw_tp")
int flush_cpu(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct output out;

	if (!is_recording || !output__open(&out))
		return 0;
	out.cpu->is_idle = !task->pid;
	out.cpu->holder = task->pid;
	drain_current(task, find_state(task), DRAIN_IN_PASSING);
	send_task(&out, task, (struct task_news){ .kind = RECORD_ON_CPU });
	return 0;
}

static __always_inline int handle_fork(struct task_struct *parent, struct task_struct *child)
{
	bool is_process = child->pid == child->tgid;
	struct output out;

	if (!output__open(&out))
		return 0;
	/* What is added to a shared batch from here on is the child's. */
	if (is_recording && is_process && child->mm == parent->mm)
		drain_current(parent, find_state(parent), DRAIN_IN_PASSING);
	if (is_process && passes_mark_on(parent))
		follow_child(child);
	if (!is_process)
		prepare_for_probe(child);
	if (settings.want_offspring)
		note_offspring(parent, child);
	if (is_process && settings.scope != TARGET_SCOPE_MACHINE) {
		u32 pid = pid_of(child);

		bpf_map_delete_elem(&ended_targets, &pid);
	}
	if (is_process)
		adopt_if_member(child);
	send_task(&out, child,
		  (struct task_news){ .kind = RECORD_FORK, .other_tid = tid_of(parent) });
	if (is_process && is_target(child))
		send_identity(child);
	return 0;
}

HOOK_WITH_SPARE(fork, sched_process_fork, ((struct task_struct *)args[1])->pid,
		handle_fork(args[0], args[1]))

static __always_inline int handle_cgroup_move(struct task_struct *task)
{
	struct output out;

	if (adopt_if_member(task) && output__open(&out)) {
		send_task(&out, task, (struct task_news){ .kind = RECORD_EXISTS });
		if (!send_arrival(task, false))
			count_loss(LOSS_UNREAD, 1);
	}
	if (is_target(task))
		send_identity(task);
	return 0;
}

HOOK_WITH_SPARE(cgroup_move, cgroup_attach_task, -RECORD_IDENTITY, handle_cgroup_move(args[2]))

struct raw_identity census_entry = {};

/* The recorder runs this over the threads of its pid namespace, and reads the targets from it. */
SEC("iter/task")
int take_census(struct bpf_iter__task *ctx)
{
	struct pid *own = BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), thread_pid);
	u32 level = BPF_CORE_READ(own, level);
	struct upid *innermost = upid_at(own, level);
	struct task_struct *task = ctx->task;

	own_level = level;
	own_namespace = (u64)BPF_CORE_READ(innermost, ns);
	if (!task)
		return 0;
	adopt_if_member(task);
	prepare_for_probe(task);
	if (task->pid == task->tgid && is_target(task)) {
		note_ended_leader(task);
		fill_identity(&census_entry, task);
		bpf_seq_write(ctx->meta->seq, &census_entry, sizeof(census_entry));
	}
	return 0;
}

/* The recorder runs this as the recording begins, and as it ends. */
SEC("iter/task")
int list_sleepers(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	struct output out;

	if (task && is_recording && is_target(task) && output__open(&out))
		send_sleeper(&out, task);
	return 0;
}

static __always_inline int handle_rename(struct task_struct *task, const char *comm)
{
	struct output out;

	if (output__open(&out))
		send_task(&out, task,
			  (struct task_news){ .kind = RECORD_RENAME, .new_comm = comm });
	return 0;
}

HOOK_WITH_SPARE(rename, task_rename, -RECORD_RENAME, handle_rename(args[0], args[1]))

/* Which hook comes while the memory is still there depends on the kernel; the first one wins. */
static __always_inline int drain_for_the_last_time(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *thread;

	if (!is_recording)
		return 0;
	thread = make_state(task);
	if (thread)
		drain_current(task, thread, DRAIN_AT_END);
	else
		count_loss(LOSS_UNREAD, 1);
	return 0;
}

SEC("fentry/exit_mm_release")
int on_exit_mm_release(void *ctx)
{
	count_if_outlived(bpf_get_current_task_btf());
	return drain_for_the_last_time();
}

SEC("fentry/exec_mm_release")
int on_exec_mm_release(void *ctx)
{
	return drain_for_the_last_time();
}

/* Since Linux 6.10. */
SEC("tp_btf/sched_prepare_exec")
int on_prepare_exec(void *ctx)
{
	return drain_for_the_last_time();
}

static __always_inline int handle_exec(struct task_struct *task, int old_tid)
{
	struct task_state *state = make_state(task);
	struct output out;

	if (!output__open(&out))
		return 0;
	note_exec(task);
	if (adopt_if_member(task))
		send_identity(task);
	/* perf tells of an exec before the environment can be read. A miss shows at the mmap. */
	if (settings.scope != TARGET_SCOPE_CHOSEN && (is_target(task) || is_in_scope(task)))
		send_arrival(task, true);
	if (settings.in_pid_namespace)
		old_tid = old_tid == task->pid ? tid_of(task) : state ? state->tid : 0;
	/* With a batch, no hook came before the old memory went. */
	if (is_recording && (!state || state->batch))
		count_loss(LOSS_UNREAD, 1);
	if (state) {
		state->batch = 0;
		state->sequence = 0;
		state->has_collector = false;
		state->image = 0;
		state->names_sent = 0;
	}
	send_task(&out, task, (struct task_news){ .kind = RECORD_EXEC, .other_tid = old_tid });
	return 0;
}

HOOK_WITH_SPARE(exec, sched_process_exec, -RECORD_EXEC, handle_exec(args[0], (int)(long)args[1]))

static __always_inline void remember_ids(struct task_struct *task, bool is_last)
{
	struct task_state *state = settings.in_pid_namespace ? find_state(task) : NULL;

	if (state) {
		state->last_tid = tid_of(task);
		state->last_pid = pid_of(task);
	}
	if (settings.scope != TARGET_SCOPE_MACHINE && is_last)
		remember_if_target(task);
}

static __always_inline int handle_process_exit(struct task_struct *task)
{
	bool is_last = !task->signal->live.counter;
	struct output out;

	if (!output__open(&out))
		return 0;
	drain_for_the_last_time();
	send_task(&out, task,
		  (struct task_news){ .kind = RECORD_EXIT, .flags = is_last ? TASK_IS_LAST : 0 });
	count_if_outlived(task);
	note_exit(task, is_last);
	remember_ids(task, is_last);
	return 0;
}

HOOK_WITH_SPARE(process_exit, sched_process_exit, -RECORD_EXIT, handle_process_exit(args[0]))
