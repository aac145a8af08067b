/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/*
 * Which processes are recorded. The mark lives in the leader's task storage, so it goes away with
 * the process and cannot pass to another that gets the same pid.
 */
#pragma once

#include "bpf/ids.bpf.h"

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct task_state);
} task_states SEC(".maps");

/*
 * A thread that calls exec takes the place of the leader, which ends then or has ended long before.
 * From the leader's end on the mark waits here, by pid; the value is task_state.is_counted.
 * The recorder sizes it.
 */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, u32);
	__type(value, u32);
} marks_in_transit SEC(".maps");

/* By tid: threads that descend from a target and are none. The recorder sizes it. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__type(key, u32);
	__type(value, u32);
} offspring SEC(".maps");

/* Stays empty: see may_be_target(). */
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, u32);
} no_states SEC(".maps");

u32 last_image = 0;
/* Targets that were marked as they were forked, and have not ended. */
s64 live_children = 0;
/* That count may never come down. */
bool has_missed_exit = false;
/* Main threads of targets that ended while their process went on. */
u64 ended_leaders = 0;

static __always_inline struct task_state *find_state(struct task_struct *task)
{
	return bpf_task_storage_get(&task_states, task, NULL, 0);
}

/*
 * Unlike find_state(), NULL here always means failure. Memory may be short. And while a task is
 * preempted or interrupted in the middle of a look-up, Linux 6.1 fails all others on that CPU, and
 * 6.12 makes no storage there. The second try is for when another CPU gives the task its first
 * storage at the same moment.
 */
static __always_inline struct task_state *make_state(struct task_struct *task)
{
	return bpf_task_storage_get(&task_states, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE)
		       ?: bpf_task_storage_get(&task_states, task, NULL,
					       BPF_LOCAL_STORAGE_GET_F_CREATE);
}

static __always_inline bool is_target(struct task_struct *task)
{
	struct task_state *process = find_state(task->group_leader);

	return process && process->is_target;
}

/* A look-up that Linux 6.1 refuses looks like one that finds nothing. A deletion tells which. */
static __always_inline bool may_be_target(struct task_struct *task)
{
	return is_target(task) ||
	       (settings.refuses_lookups && bpf_task_storage_delete(&no_states, task) == -EBUSY);
}

/* The probe's program may sleep for memory, and on Linux 6.1 would fail its CPU's look-ups then. */
static __always_inline void prepare_for_probe(struct task_struct *thread)
{
	if (is_target(thread))
		make_state(thread);
}

/* By make_state(), so that a look-up that fails is not taken for a process with no mark. */
static __always_inline bool passes_mark_on(struct task_struct *task)
{
	struct task_state *process;

	if (!settings.follow_children)
		return false;
	process = make_state(task->group_leader);
	if (!process)
		count_loss(LOSS_UNREAD, 1);
	return process && process->is_target && !process->is_adopted;
}

static __always_inline struct task_state *mark_target(struct task_struct *task)
{
	struct task_state *state = make_state(task);

	if (state)
		state->is_target = true;
	else
		count_loss(LOSS_UNREAD, 1);
	return state;
}

static __always_inline void follow_child(struct task_struct *child)
{
	struct task_state *state = mark_target(child);

	if (!state)
		return;
	state->is_counted = true;
	__sync_fetch_and_add(&live_children, 1);
}

/* An entry outlasts its thread, whose events are read later, until the id is used again. */
static __always_inline void note_offspring(struct task_struct *parent, struct task_struct *child)
{
	u32 parent_tid = parent->pid, tid = child->pid;

	if (!is_target(child) &&
	    (is_target(parent) || bpf_map_lookup_elem(&offspring, &parent_tid)))
		bpf_map_update_elem(&offspring, &tid, &tid, BPF_ANY);
	else
		bpf_map_delete_elem(&offspring, &tid);
}

static __always_inline void put_mark_in_transit(struct task_struct *leader,
						struct task_state *process)
{
	u32 pid = leader->tgid;

	if (bpf_map_update_elem(&marks_in_transit, &pid, &process->is_counted, BPF_ANY))
		count_loss(LOSS_UNREAD, 1);
	/* The last thread may have just ended, and the pid's next user must not get the mark. */
	if (!BPF_CORE_READ(leader, signal, live.counter))
		bpf_map_delete_elem(&marks_in_transit, &pid);
}

static __always_inline void note_exit(struct task_struct *task, bool is_last)
{
	struct task_state *process = make_state(task->group_leader);
	u32 pid = task->tgid;

	if (!process)
		has_missed_exit = true;
	if (!process || !process->is_target || process->is_adopted)
		return;
	if (is_last) {
		/* Two threads can each believe that they are the last. */
		if (__sync_lock_test_and_set(&process->is_counted, false))
			__sync_fetch_and_add(&live_children, -1);
		bpf_map_delete_elem(&marks_in_transit, &pid);
	} else if (task->pid == task->tgid) {
		put_mark_in_transit(task, process);
	}
}

/* For the first hook of an exit: by the last, the other threads may have run to their end. */
static __always_inline void count_if_outlived(struct task_struct *task)
{
	struct task_state *process;

	if (task->pid != task->tgid || !task->signal->live.counter ||
	    task->signal->flags & SIGNAL_GROUP_EXIT)
		return;
	process = find_state(task);
	if (!process || !process->is_target || process->is_adopted || process->has_ended)
		return;
	process->has_ended = true;
	__sync_fetch_and_add(&ended_leaders, 1);
}

/* For a leader that ended before the recording began. */
static __always_inline void note_ended_leader(struct task_struct *leader)
{
	struct task_state *process = find_state(leader);

	if (process && !process->is_adopted && leader->flags & PF_EXITING)
		put_mark_in_transit(leader, process);
}

static __always_inline void note_exec(struct task_struct *task)
{
	u32 pid = task->tgid, *is_counted = bpf_map_lookup_elem(&marks_in_transit, &pid);
	struct task_state *state;

	if (!is_counted)
		return;
	state = mark_target(task);
	if (state)
		state->is_counted = *is_counted;
	bpf_map_delete_elem(&marks_in_transit, &pid);
}

static __always_inline void name_image(struct task_state *process)
{
	if (!process->image)
		__sync_val_compare_and_swap(&process->image, 0,
					    __sync_fetch_and_add(&last_image, 1) + 1);
}
