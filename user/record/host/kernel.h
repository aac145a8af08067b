/* SPDX-License-Identifier: BSD-3-Clause */
/* What the running kernel has, found by looking and never from its version. */
#pragma once

#include "util/base.h"

/* What says why a thread waited or ran. Each takes some tracepoints. */
enum kernel_signal {
	SIGNAL_PACKETS,
	SIGNAL_TIMERS,
	SIGNAL_TICKS,
	SIGNAL_HANDLERS,
	SIGNAL_DISKS,
	SIGNAL_SOCKETS,
	SIGNAL_CONNECTIONS,
	SIGNAL_OLD_SOCKETS, /* through fexit, before Linux 6.3 */
	SIGNAL_SENDPAGE,    /* likewise, before Linux 6.5 */
	SIGNALS,
};

struct kernel_features {
	bool has_signal[SIGNALS];
	bool has_exit_mm_release;
	bool has_exec_mm_release;
	bool has_prepare_exec;
	bool has_uprobe_multi;
	bool refuses_lookups;
	bool preempts_tracepoints;
	bool has_rcu_kfuncs;
	s64 preempt_count_offset; /* see struct settings */
	u32 hardirq_mask;
};

struct btf;

void kernel__find_features(const struct btf *btf, struct kernel_features *features);
