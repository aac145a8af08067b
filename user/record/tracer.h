/* SPDX-License-Identifier: BSD-3-Clause */
/* The BPF programs: loaded, attached and steered. Nothing is pinned, so nothing outlives us. */
#pragma once

#include "bpf/shared.h"
#include "util/base.h"

struct tracer;

/* Whether this process has the capabilities that loading needs. */
bool tracer__is_permitted(void);

/* The kernel's part of `settings` is filled in here. The hooks are attached, and stay idle. */
int tracer__new(struct settings settings, struct tracer **result);
void tracer__free(struct tracer *tracer);

void tracer__set_recording(struct tracer *tracer, bool on);
int tracer__mark_target(struct tracer *tracer, int pidfd);
/* Attaches to a collector's file, in one process or, with pid -1, in all that map it. */
int tracer__attach_collector(struct tracer *tracer, int fd, const char *name, pid_t pid);

/* Instructions of one file. Each cookie becomes the `site` of its struct record_call. */
struct probe_sites {
	int fd;
	const char *name;
	const u64 *offsets;
	const u64 *cookies;
	size_t count;
};

/* Needs settings.want_functions. `pid` is as above. */
int tracer__attach_sites(struct tracer *tracer, const struct probe_sites *sites, pid_t pid);

/* Does nothing unless the settings ask for samples. It lasts until the CPU goes offline. */
int tracer__sample_cpu(struct tracer *tracer, u32 cpu);
/* The descriptor of the ring of struct raw_stack, if the settings ask for any. */
int tracer__stack_ring(const struct tracer *tracer);

/* The number of CPUs that this machine can ever have. */
u32 tracer__cpu_count(const struct tracer *tracer);
u32 tracer__ring_bytes(const struct tracer *tracer);
struct cpu_state *tracer__cpu_state(struct tracer *tracer, u32 cpu);
/* Makes a CPU's ring, and returns its descriptor. */
int tracer__add_ring(struct tracer *tracer, u32 cpu);
/* Drains the batch of the thread that is on the CPU now. */
void tracer__flush_cpu(struct tracer *tracer, u32 cpu);

bool tracer__has_live_children(const struct tracer *tracer);
/* Whether a target's collector has shown itself. */
bool tracer__saw_collector(const struct tracer *tracer);
