/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/*
 * Recent kernels can preempt a tracepoint's program, and skip it for every other thread that passes
 * the tracepoint on that CPU meanwhile. A skipped fork would leave a whole child unrecorded. So
 * each hook of a process has a spare: a second program on the same tracepoint, which runs next and
 * does the work if the first has not. A thread that is preempted holds only one of the two.
 */
#pragma once

#include "bpf/targets.bpf.h"

/* The recorder takes these off the kernel's count of skipped programs. */
s64 rescued_hooks = 0;

static __always_inline bool first_hook_takes_turn(int event)
{
	struct task_state *thread;

	if (!settings.has_spare_hooks)
		return true;
	thread = make_state(bpf_get_current_task_btf());
	if (thread)
		thread->hooked_event = event;
	else
		__sync_fetch_and_add(&rescued_hooks, -1); /* as good as skipped */
	return thread;
}

static __always_inline bool spare_hook_takes_turn(int event)
{
	struct task_state *thread = find_state(bpf_get_current_task_btf());

	if (thread && thread->hooked_event == event) {
		thread->hooked_event = 0;
		return false;
	}
	__sync_fetch_and_add(&rescued_hooks, 1);
	return true;
}

/*
 * `event` and `work` find the tracepoint's arguments in `args`. Programs are attached in this
 * order. A spare that is skipped leaves its note behind, so `event` should differ from one to the
 * next.
 */
#define HOOK_WITH_SPARE(name, tracepoint, event, work)          \
	SEC("tp_btf/" #tracepoint)                              \
	int on_##name(void **args)                              \
	{                                                       \
		return first_hook_takes_turn(event) ? work : 0; \
	}                                                       \
	SEC("tp_btf/" #tracepoint)                              \
	int spare_##name(void **args)                           \
	{                                                       \
		return spare_hook_takes_turn(event) ? work : 0; \
	}
