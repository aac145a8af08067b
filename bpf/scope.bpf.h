/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/* Makes targets of the processes that -a or --cgroup stand for, and tells who each target is. */
#pragma once

#include "bpf/targets.bpf.h"

#define MAX_CGROUP_DEPTH 64

/* Of struct raw_identity. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4 << 20);
} identity_ring SEC(".maps");

/* Of struct arrival. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 256 << 10);
} arrival_ring SEC(".maps");

/* By pid. The recorder may learn what a target has mapped only when its mark has gone with it. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 4096);
	__type(key, u32);
	__type(value, struct target_facts);
} ended_targets SEC(".maps");

static __always_inline void remember_if_target(struct task_struct *task)
{
	struct task_state *process = find_state(task->group_leader);
	struct target_facts facts = {};
	u32 pid = pid_of(task);

	if (!process || !process->is_target)
		return;
	facts.user = BPF_CORE_READ(task, cred, fsuid.val);
	facts.group = BPF_CORE_READ(task, cred, fsgid.val);
	facts.has_collector = process->has_collector;
	BPF_CORE_READ_STR_INTO(&facts.comm, task, group_leader, comm);
	bpf_map_update_elem(&ended_targets, &pid, &facts, BPF_ANY);
}

static __always_inline struct cgroup *cgroup_of(struct task_struct *task)
{
	return BPF_CORE_READ(task, cgroups, dfl_cgrp);
}

static __always_inline struct cgroup *ancestor_at(struct cgroup *cgroup, u32 level)
{
	struct cgroup *ancestor = NULL;

	bpf_probe_read_kernel(&ancestor, sizeof(void *),
			      (void *)cgroup + bpf_core_field_offset(struct cgroup, ancestors) +
				      (u64)level * sizeof(void *));
	return ancestor;
}

/* Whether the ancestor at `level` has the name at `index` of the chosen path. */
__noinline int has_chosen_name(u64 address, u32 level, u64 index)
{
	struct cgroup *ancestor = ancestor_at((void *)address, level);
	u64 name[CGROUP_NAME_SIZE / 8] = {};

	if (index >= CGROUP_PLACE_NAMES)
		return false;
	bpf_probe_read_kernel_str(name, sizeof(name), BPF_CORE_READ(ancestor, kn, name));
	for (u32 word = 0; word < CGROUP_NAME_SIZE / 8; word++)
		if (name[word] != settings.cgroup.names[index][word])
			return false;
	return true;
}

/* Returns `depth` + 1 if that cgroup is not among the ancestors. */
__noinline int level_of_base(u64 address, u32 depth)
{
	for (u32 level = 0; level < MAX_CGROUP_DEPTH && level <= depth; level++) {
		struct cgroup *ancestor = ancestor_at((void *)address, level);

		if (BPF_CORE_READ(ancestor, kn, id) == settings.cgroup.base_id)
			return (int)level;
	}
	return (int)depth + 1;
}

__noinline int is_below_chosen_cgroup(u64 address)
{
	u32 depth = BPF_CORE_READ((struct cgroup *)address, level);
	u32 base = level_of_base(address, depth);

	if (base + settings.cgroup.name_count > depth)
		return false;
	for (u32 i = 0; i < CGROUP_PLACE_NAMES && i < settings.cgroup.name_count; i++)
		if (!has_chosen_name(address, base + 1 + i, i))
			return false;
	return true;
}

static __always_inline bool is_in_scope(struct task_struct *task)
{
	u32 pid;

	if (settings.scope == TARGET_SCOPE_CHOSEN)
		return false;
	pid = pid_of(task);
	if (pid >= FOREIGN_ID_BASE || pid == settings.recorder_pid || task->flags & PF_KTHREAD)
		return false;
	return settings.scope == TARGET_SCOPE_MACHINE ||
	       is_below_chosen_cgroup((u64)cgroup_of(task));
}

/* Returns whether the path has room for more. */
__noinline int append_cgroup_name(struct raw_identity *identity, u64 address, u32 level)
{
	struct cgroup *ancestor = ancestor_at((void *)address, level);
	long size;
	u64 at;

	if (!identity)
		return false;
	at = identity->path_length;
	if (at >= CGROUP_PATH_SIZE - CGROUP_NAME_SIZE - 1)
		return false;
	identity->path[at] = '/';
	size = bpf_probe_read_kernel_str(identity->path + at + 1, CGROUP_NAME_SIZE,
					 BPF_CORE_READ(ancestor, kn, name));
	identity->path_length = at + (size > 0 ? size : 1);
	return true;
}

static __always_inline void fill_identity(struct raw_identity *identity, struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, group_leader, thread_pid);
	struct upid *innermost = upid_at(pid, BPF_CORE_READ(pid, level));
	struct cgroup *cgroup = cgroup_of(task);
	u32 depth = BPF_CORE_READ(cgroup, level);

	identity->time = bpf_ktime_get_ns();
	identity->pid = pid_of(task);
	identity->outer_pid = task->tgid;
	identity->inner_pid = BPF_CORE_READ(innermost, nr);
	identity->pid_namespace = BPF_CORE_READ(innermost, ns, ns.inum);
	identity->cgroup_id = BPF_CORE_READ(cgroup, kn, id);
	identity->path_length = 0;
	for (u32 level = 1; level < MAX_CGROUP_DEPTH && level <= depth; level++)
		if (!append_cgroup_name(identity, (u64)cgroup, level))
			break;
}

/* The recorder comes by each round, so it is not woken. */
static __always_inline void send_identity(struct task_struct *task)
{
	struct raw_identity *identity = bpf_ringbuf_reserve(&identity_ring, sizeof(*identity), 0);

	if (!identity) {
		count_loss(LOSS_PROCESS, 1);
		return;
	}
	fill_identity(identity, task);
	bpf_ringbuf_submit(identity, BPF_RB_NO_WAKEUP);
}

static __always_inline bool send_arrival(struct task_struct *task, bool is_exec)
{
	struct arrival arrival = { bpf_ktime_get_ns(), pid_of(task), is_exec };

	return !bpf_ringbuf_output(&arrival_ring, &arrival, sizeof(arrival), 0);
}

static __always_inline void adopt(struct task_state *process)
{
	process->is_adopted = true;
	process->is_target = true;
}

static __always_inline bool adopt_if_member(struct task_struct *task)
{
	struct task_state *process;

	if (settings.scope == TARGET_SCOPE_CHOSEN || is_target(task) || !is_in_scope(task))
		return false;
	process = make_state(task->group_leader);
	if (process)
		adopt(process);
	else
		count_loss(LOSS_UNREAD, 1);
	return process;
}
