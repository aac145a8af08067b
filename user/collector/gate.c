// SPDX-License-Identifier: BSD-3-Clause
#include "collector/gate.h"

#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#ifdef __aarch64__
#define LARGEST_PAGE 65536
#else
#define LARGEST_PAGE 4096
#endif

/*
 * Tools expect semaphores in this section, which the file backs, and under these names. The kernel
 * raises one in the first writable mapping of its page of the file. Linkers such as lld let the
 * segment before end in the page where the next begins, so the semaphores must start a page.
 */
__attribute__((section(".probes"), aligned(LARGEST_PAGE),
	       used)) volatile struct gate gate = { .detours = DETOUR_CLOCK };

#define SEMAPHORE(probe, field, offset)                                                  \
	_Static_assert(offsetof(struct gate, field) == (offset), "misplaced semaphore"); \
	extern internal u16 seatrace_##probe##_semaphore;                                \
	__asm__(".set seatrace_" #probe "_semaphore, gate + " #offset)

SEMAPHORE(batch, batch_semaphore, 0);
SEMAPHORE(task_begin, event_semaphore, 4);
SEMAPHORE(task_end, event_semaphore, 4);
SEMAPHORE(marker, event_semaphore, 4);
SEMAPHORE(counter, event_semaphore, 4);
SEMAPHORE(sync, class_semaphores[CLASS_SYNC], 12);
SEMAPHORE(heap, class_semaphores[CLASS_HEAP], 14);

/* Never called. A recorder attaches to these probes only to raise their semaphores. */
__attribute__((used)) static void class_probes(void)
{
	STAP_PROBE(seatrace, sync);
	STAP_PROBE(seatrace, heap);
}

const volatile u64 *seatrace_listeners(void)
{
	return &gate.listeners;
}

bool gate__set_detour(enum detour detour, bool on)
{
	u32 before = on ? __atomic_fetch_or(&gate.detours, detour, __ATOMIC_SEQ_CST)
			: __atomic_fetch_and(&gate.detours, ~detour, __ATOMIC_SEQ_CST);

	return before & detour;
}

/* A recorder would read 8 bytes of an address in memory, so a shorter one stays in a register. */
#ifdef __i386__
#pragma push_macro("STAP_SDT_ARG_CONSTRAINT")
#undef STAP_SDT_ARG_CONSTRAINT
#define STAP_SDT_ARG_CONSTRAINT r
#endif

/* Not inlined: each copy of the probe would be one more to attach and to detach. */
__attribute__((noinline)) void gate__show_batch(const struct batch_header *header)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	STAP_PROBE1(seatrace, batch, header);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

#ifdef __i386__
#pragma pop_macro("STAP_SDT_ARG_CONSTRAINT")
#endif

/* Not inlined either, which also leaves the arguments in registers, where every tool finds them. */
__attribute__((noinline)) void gate__show_task_begin(const char *domain, const char *name)
{
	STAP_PROBE2(seatrace, task_begin, domain, name);
}

__attribute__((noinline)) void gate__show_task_end(const char *domain)
{
	STAP_PROBE1(seatrace, task_end, domain);
}

__attribute__((noinline)) void gate__show_marker(const char *domain, const char *name)
{
	STAP_PROBE2(seatrace, marker, domain, name);
}

__attribute__((noinline)) void gate__show_counter(const char *domain, const char *name, s64 value)
{
	STAP_PROBE3(seatrace, counter, domain, name, value);
}
