// SPDX-License-Identifier: BSD-3-Clause
#include "collector/gate.h"

#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

/* Tools expect semaphores in this section, which the file backs, and under these names. */
__attribute__((section(".probes"), used)) volatile struct gate gate = { .detours = DETOUR_CLOCK };
extern internal u16 seatrace_batch_semaphore;
__asm__(".set seatrace_batch_semaphore, gate");

bool gate__set_detour(enum detour detour, bool on)
{
	u32 before = on ? __atomic_fetch_or(&gate.detours, detour, __ATOMIC_SEQ_CST)
			: __atomic_fetch_and(&gate.detours, ~detour, __ATOMIC_SEQ_CST);

	return before & detour;
}

/* Not inlined: each copy of the probe would be one more to attach and to detach. */
__attribute__((noinline)) void gate__show_batch(const struct batch_header *header)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	STAP_PROBE1(seatrace, batch, header);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}
