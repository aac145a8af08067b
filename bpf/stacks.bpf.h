/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/* Copies what the recorder needs to unwind the current thread. */
#pragma once

#include "bpf/targets.bpf.h"

#define STACK_PIECE 1024

/* A ring of their own, so that stacks cannot crowd events out. The recorder sizes it. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} stack_ring SEC(".maps");

/* The recorder adds the pids whose stacks are deep and have no frame pointers, such as Python's. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 4096);
	__type(key, u32);
	__type(value, u32);
} deep_stacks SEC(".maps");

/* In aligned pieces, since a read fails as a whole where the stack ends. */
static __always_inline void copy_stack_top(struct raw_stack *stack, u32 bytes)
{
	stack->top_address = stack->sp & ~(u64)(STACK_PIECE - 1);
	for (u32 at = 0; at < bytes; at += STACK_PIECE) {
		if (bpf_probe_read_user(stack->top + at, STACK_PIECE,
					(void *)(stack->top_address + at)))
			return;
		stack->top_size = at + STACK_PIECE;
	}
}

static __always_inline void follow_frame_pointers(struct raw_stack *stack)
{
	u64 below = stack->sp - 1, fp = stack->fp;

	for (u32 i = 0; i < RAW_STACK_LINKS; i++) {
		if (fp <= below ||
		    bpf_probe_read_user(&stack->links[i], sizeof(stack->links[i]), (void *)fp))
			return;
		stack->link_count = i + 1;
		below = fp;
		fp = stack->links[i].fp;
	}
}

/* `top_bytes` must be a constant. */
static __always_inline void send_stack_of_size(void *ctx, enum record_kind kind, u32 top_bytes)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct pt_regs *regs = (void *)bpf_task_pt_regs(task);
	struct raw_stack *stack = bpf_ringbuf_reserve(&stack_ring, sizeof(*stack) + top_bytes, 0);
	bool is_filling;
	long size;

	if (!stack) {
		count_loss(LOSS_STACK, 1);
		return;
	}
	stack->record = (struct record_at_stack){
		.head = { RECORD_HEAD(kind, stack->record), tid_of(task), bpf_ktime_get_ns() },
		.pid = pid_of(task),
	};
	stack->cpu = bpf_get_smp_processor_id();
	size = bpf_get_stack(ctx, stack->kernel, sizeof(stack->kernel), 0);
	stack->kernel_depth = size > 0 ? (u64)size / sizeof(*stack->kernel) : 0;
	stack->ip = stack->top_size = stack->link_count = 0;
	if (!(task->flags & PF_EXITING)) {
		stack->ip = PT_REGS_IP(regs);
		stack->sp = PT_REGS_SP(regs);
		stack->fp = PT_REGS_FP(regs);
		stack->link_register = PT_REGS_RET(regs);
		copy_stack_top(stack, top_bytes);
		follow_frame_pointers(stack);
	}
	is_filling = bpf_ringbuf_query(&stack_ring, BPF_RB_AVAIL_DATA) >= settings.wake_up_bytes;
	bpf_ringbuf_submit(stack, is_filling ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

static __always_inline void send_stack(void *ctx, enum record_kind kind)
{
	u32 pid = pid_of(bpf_get_current_task_btf());

	/* A shorter stack is better than a lost one, so deep ones leave half of the ring free. */
	if (bpf_map_lookup_elem(&deep_stacks, &pid) &&
	    bpf_ringbuf_query(&stack_ring, BPF_RB_AVAIL_DATA) + RAW_STACK_DEEP_BYTES <
		    bpf_ringbuf_query(&stack_ring, BPF_RB_RING_SIZE) / 2)
		send_stack_of_size(ctx, kind, RAW_STACK_DEEP_BYTES);
	else
		send_stack_of_size(ctx, kind, RAW_STACK_TOP_BYTES);
}
