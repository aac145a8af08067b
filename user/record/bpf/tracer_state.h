/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files behind tracer.h share. */
#pragma once

#include <bpf/libbpf.h>

/* The analyser assumes that no function of a system header frees, and sees the skeleton leak. */
#ifdef __clang_analyzer__
void release_skeleton(struct bpf_object_skeleton *skeleton);
#define bpf_object__destroy_skeleton release_skeleton
#endif

#include "record/bpf/tracer.h"
#include "seatrace.skel.h"
#include "util/vec.h"

#define MAX_FETCH_PLANS 8192

struct tracer {
	struct seatrace_bpf *bpf;
	int kernel_types;		 /* a file for libbpf, until the programs are loaded */
	VEC(struct bpf_link *) samplers; /* by CPU */
	VEC(struct bpf_link *) usdt_links;
	link_vec probe_links;
	bool has_multi_links;
	bool links_collector; /* by uprobe_multi links, and not through perf */
	size_t single_probes;
	struct cpu_state *cpu_states;
	u64 skipped_hooks[LOSS_KINDS]; /* as far as they have been taken */
	u64 skipped_at_last_look[LOSS_KINDS];
	bool lacks_signal[SIGNALS];
	u32 cpu_count;
	u32 ring_bytes;
};

/* Prints why the kernel may have refused, and returns -error. */
int tracer__refused(int error, const char *action);
