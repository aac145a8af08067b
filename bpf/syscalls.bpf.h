/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/*
 * The system call that a thread is in. Its saved user registers tell, so nothing has to hook every
 * call on the machine.
 */
#pragma once

#include "bpf/kernel_objects.bpf.h"
#include "bpf/shared.h"

#define X86_USER_CS 0x33
#define ARM64_32_BIT_MODE 0x10

#ifdef __TARGET_ARCH_arm64
#define OWN_ABI ABI_ARM64
typedef struct user_pt_regs user_regs;
#else
#define OWN_ABI ABI_X86_64
typedef struct pt_regs user_regs;
#endif

struct call {
	u64 args[4];
	s16 number; /* or NO_SYSCALL */
	u8 abi;
};

static __always_inline user_regs *registers_of(struct task_struct *task)
{
	return (user_regs *)bpf_task_pt_regs(task);
}

static __always_inline struct call call_of(struct task_struct *task)
{
	const user_regs *regs = registers_of(task);

	/* The workers of io_uring belong to a process, and have no registers of their own either.
	 */
	if (task->flags & (PF_KTHREAD | PF_IO_WORKER))
		return (struct call){ .number = NO_SYSCALL };
#ifdef __TARGET_ARCH_arm64
	const struct pt_regs___arm64_call *more = (const void *)regs;

	if (regs->pstate & ARM64_32_BIT_MODE)
		return (struct call){ .number = NO_SYSCALL };
	return (struct call){ { more->orig_x0, regs->regs[1], regs->regs[2], regs->regs[3] },
			      (s16)more->syscallno,
			      ABI_ARM64 };
#else
	return (struct call){ { regs->rdi, regs->rsi, regs->rdx, regs->r10 },
			      (s16)regs->orig_rax,
			      (u16)regs->cs == X86_USER_CS ? ABI_X86_64 : ABI_X86 };
#endif
}

static __always_inline bool is_reclaiming(struct task_struct *task)
{
	return task->reclaim_state ||
	       (bpf_core_field_exists(task->capture_control) && task->capture_control);
}

static __always_inline u64 mix(u64 word)
{
	word = (word ^ word >> 32) * 0x9e3779b97f4a7c15;
	return word ^ word >> 29;
}

/* In a table of 2^bits, where a newcomer takes the place of whatever was there. */
static __always_inline u32 slot_of(const void *object, int bits)
{
	u32 low;

	/* The verifier allows no arithmetic on a pointer, but takes half of one for a number. */
	asm volatile("%0 = %1" : "=w"(low) : "w"((u32)(u64)object));
	return low * 0x9e3779b97f4a7c15 >> (64 - bits);
}
