/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/*
 * The child of a vfork runs in the memory of the thread that made it, and so appends to that
 * thread's batch. The cursor stays with the lender, who waits meanwhile. The child borrows it for
 * each drain, and sends the events under its own ids.
 */
#pragma once

#include "bpf/targets.bpf.h"

/* Returns NULL unless the task is such a child. */
static __always_inline struct task_state *lender_of(struct task_struct *task)
{
	struct task_struct *parent = task->real_parent;
	struct task_state *lender;

	if (!task->vfork_done || !task->mm || parent->mm != task->mm)
		return NULL;
	lender = find_state(parent);
	/* Unless its own events have all gone out, the child would send them as its own. */
	if (!lender || lender->owed_events)
		return NULL;
	if (!lender->batch)
		lender->tid = tid_of(parent);
	return lender;
}

/* The child may be running already when the lender leaves its CPU to wait. */
static __always_inline bool is_lending(struct task_struct *task)
{
	void *youngest = BPF_CORE_READ(task, children.prev);
	struct task_struct *child = youngest - bpf_core_field_offset(struct task_struct, sibling);

	return BPF_CORE_READ(child, vfork_done) && BPF_CORE_READ(child, real_parent) == task &&
	       BPF_CORE_READ(child, mm) == BPF_CORE_READ(task, mm);
}

static __always_inline void copy_cursor(struct task_state *to, const struct task_state *from)
{
	to->batch = from->batch;
	to->cursor = from->cursor;
	to->dropped = from->dropped;
}

/* Both do nothing if `lender` is NULL. */
static __always_inline void borrow_batch(struct task_state *child, const struct task_state *lender)
{
	if (!lender)
		return;
	copy_cursor(child, lender);
	child->name_version = lender->name_version;
	child->tid = tid_of(bpf_get_current_task_btf());
}

static __always_inline void return_batch(struct task_state *child, struct task_state *lender)
{
	if (!lender)
		return;
	copy_cursor(lender, child);
	child->batch = 0;
}
