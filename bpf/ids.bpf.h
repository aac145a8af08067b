/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/*
 * Records carry ids as the recorder's pid namespace sees them, so that they agree with its /proc,
 * its perf events and its command line. In the first namespace all this compiles away.
 */
#pragma once

#include "bpf/ring.bpf.h"

/* Set by the census, before anything is recorded. */
u64 own_namespace = 0;
u32 own_level = 0;

static __always_inline struct upid *upid_at(struct pid *pid, u32 level)
{
	return (void *)pid + bpf_core_field_offset(struct pid, numbers) +
	       (u64)level * bpf_core_type_size(struct upid);
}

static __always_inline u32 id_in_own_namespace(struct pid *pid, u32 outer_id)
{
	struct upid *upid = upid_at(pid, own_level);

	if (BPF_CORE_READ(pid, level) >= own_level && (u64)BPF_CORE_READ(upid, ns) == own_namespace)
		return BPF_CORE_READ(upid, nr);
	return outer_id ? outer_id + FOREIGN_ID_BASE : 0;
}

/* Out of line, since code takes time to load even where it is dead. */
static __noinline u32 id_of_task(struct task_struct *task, bool of_process)
{
	struct pid *pid;
	u32 outer_id;

	if (of_process) {
		pid = BPF_CORE_READ(task, group_leader, thread_pid);
		outer_id = task->tgid;
	} else {
		pid = BPF_CORE_READ(task, thread_pid);
		outer_id = task->pid;
	}
	return id_in_own_namespace(pid, outer_id);
}

static __always_inline u32 tid_of(struct task_struct *task)
{
	if (!settings.in_pid_namespace)
		return task->pid;
	return id_of_task(task, false);
}

static __always_inline u32 pid_of(struct task_struct *task)
{
	if (!settings.in_pid_namespace)
		return task->tgid;
	return id_of_task(task, true);
}
