/* SPDX-License-Identifier: BSD-3-Clause */
/* What the running kernel has, found by looking and never from its version. */
#pragma once

#include "util/base.h"

struct kernel_features {
	bool has_exit_mm_release;
	bool has_exec_mm_release;
	bool has_prepare_exec;
	bool has_uprobe_multi;
	bool has_rcu_kfuncs;
	s64 preempt_count_offset; /* see struct settings */
	u32 hardirq_mask;
};

int kernel__find_features(struct kernel_features *features);
