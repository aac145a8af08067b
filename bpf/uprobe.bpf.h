/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/* What all programs on uprobes share. They run in every process that maps the probed file. */
#pragma once

#include "bpf/sched.bpf.h"
#include "bpf/scope.bpf.h"

/*
 * Every uprobe program that uses its stack must begin with this. Since Linux 6.13 the verifier
 * moves the larger frames of such a program to a private stack, of which each CPU has one; see
 * bpf_enable_priv_stack(). But the program can be preempted, and nothing keeps the next thread on
 * that CPU from entering it and overwriting those frames. A program that has a tail call keeps its
 * frames on the thread's stack. The verifier notes the call before it drops it as dead code.
 */
static __always_inline void stay_on_thread_stack(void *ctx)
{
	if (settings.never)
		bpf_tail_call(ctx, NULL, 0);
}

/* For a process of -a or --cgroup whose arrival was missed. */
static __always_inline void adopt_at_probe(struct task_struct *task, struct task_state *process)
{
	struct output out;

	if (!process || process->is_target || !is_in_scope(task) || !output__open(&out))
		return;
	adopt(process);
	send_task_as(&out, task, (struct task_news){ .kind = RECORD_ON_CPU }, true);
	send_identity(task);
}
