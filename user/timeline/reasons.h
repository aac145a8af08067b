/* SPDX-License-Identifier: BSD-3-Clause */
/* What a thread's time can go to. Every split of time, in every output, goes by this table. */
#pragma once

#include "wire/types.h"

enum thread_state {
	STATE_RUNNING,
	STATE_RUNNABLE,
	STATE_BLOCKED,
	STATE_UNKNOWN, /* no scheduler data, or no one thread */
	THREAD_STATES,
};

/*
 * REASON(name, state, word, verb, rest, before its party). A cause is told as the verb, the time
 * and the rest, and then the thread that is responsible, if there is one.
 */
// clang-format off
#define ALL_REASONS(REASON)                                                                        \
	REASON(WORK, RUNNING, "work", "ran", "", NULL)                                             \
	REASON(SYSCALL, RUNNING, "syscall", "ran", " in the kernel", NULL)                         \
	REASON(FAULT, RUNNING, "fault", "spent", " on page faults", NULL)                          \
	REASON(SIGNAL, RUNNING, "signal", "ran", " in a signal handler", NULL)                     \
	REASON(IRQ, RUNNING, "irq", "lost", " to interrupts", NULL)                                \
	REASON(RECLAIM, RUNNING, "memory", "spent", " reclaiming memory", NULL)                    \
	REASON(STEAL, RUNNING, "steal", "lost", " to the hypervisor", NULL)                        \
	REASON(SPIN, RUNNING, "spin", "spun", "", " for ")                                         \
	REASON(CPU_TAKEN, RUNNABLE, "cpu_taken", "waited", " for a CPU", " behind ")               \
	REASON(CPU_IDLE, RUNNABLE, "cpu_idle", "waited", " for an idle CPU to take it up", NULL)   \
	REASON(CPU_STOLEN, RUNNABLE, "steal", "waited", " for a CPU that the hypervisor had", NULL) \
	REASON(THROTTLED, RUNNABLE, "throttled", "waited",                                         \
	       " because its cgroup had used up its CPU quota", NULL)                              \
	REASON(CPU_UNKNOWN, RUNNABLE, "unknown", "waited", " for a CPU", NULL)                     \
	REASON(QUEUED, RUNNABLE, "queued", "was queued", "", " on ")                               \
	REASON(THREAD, BLOCKED, "thread", "waited", "", " for ")                                   \
	REASON(TIMER, BLOCKED, "timer", "slept", "", NULL)                                         \
	REASON(NETWORK, BLOCKED, "network", "waited", " for the network", NULL)                    \
	REASON(INTERRUPT, BLOCKED, "interrupt", "slept", " until an interrupt woke it", NULL)      \
	REASON(DISK, BLOCKED, "disk", "waited", " for a disk", ", by way of ")                     \
	REASON(MEMORY, BLOCKED, "memory", "waited", " for memory", ", by way of ")                 \
	REASON(KERNEL, BLOCKED, "kernel", "waited", " in the kernel, uninterruptibly", ", for ")   \
	REASON(STOPPED, BLOCKED, "stopped", "stood", " stopped by a signal or a debugger",         \
	       ", until woken by ")                                                                \
	REASON(SUSPENDED, BLOCKED, "suspended", "was suspended", ", for something unknown", NULL)  \
	REASON(UNENDED, BLOCKED, "unended", "slept", " and was not seen to wake", NULL)            \
	REASON(ASLEEP, BLOCKED, "unknown", "slept", "; what woke it was not recorded", NULL)       \
	REASON(UNKNOWN, UNKNOWN, "unknown", "spent", " on something unknown", NULL)
// clang-format on

#define REASON_NAME(name, ...) REASON_##name,
enum reason {
	ALL_REASONS(REASON_NAME) REASONS
};
#undef REASON_NAME

struct reason_row {
	enum thread_state state;
	const char *word; /* unique within its state */
	const char *verb, *rest, *before_party;
};

extern const struct reason_row reason_table[REASONS];

/* These are known only from samples, which lie trace_summary.tick_ns apart. */
static inline bool reason__is_sampled(enum reason reason)
{
	return reason >= REASON_SYSCALL && reason <= REASON_RECLAIM;
}

static inline enum thread_state reason__state(enum reason reason)
{
	return reason_table[reason].state;
}

/* Whether it is part of a spin, if it lies within a wait for a lock. */
static inline bool reason__may_be_spin(enum reason reason)
{
	return reason__state(reason) == STATE_RUNNING && reason != REASON_STEAL &&
	       reason != REASON_IRQ;
}
