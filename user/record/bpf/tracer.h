/* SPDX-License-Identifier: BSD-3-Clause */
/* The BPF programs: loaded, attached and steered. Nothing is pinned, so nothing outlives us. */
#pragma once

#include "bpf/shared.h"
#include "record/bpf/links.h"
#include "record/host/kernel.h"
#include "record/probes/probe_notes.h"

struct tracer;

/* A USDT probe whose arguments are wanted. */
struct usdt_probe {
	int fd;
	const char *path, *provider, *name, *operands;
	u64 site;
};

/* Whether this process has the capabilities that loading needs. */
bool tracer__is_permitted(void);

/* The kernel's part of `settings` is filled in here. The hooks are attached, and stay idle. */
int tracer__new(struct settings settings, struct tracer **result);
void tracer__free(struct tracer *tracer);

void tracer__set_recording(struct tracer *tracer, bool on);
int tracer__mark_target(struct tracer *tracer, int pidfd);
/* But for TARGET_SCOPE_MACHINE, these also know those that have just ended. */
bool tracer__is_target(const struct tracer *tracer, pid_t pid);
/* Returns false if the process is no target. */
bool tracer__describe_target(const struct tracer *tracer, pid_t pid, struct target_facts *facts);
/* Whether a thread descends from a target and is none. Needs settings.want_offspring. */
bool tracer__is_offspring(const struct tracer *tracer, pid_t tid);
/* Reading this descriptor marks those in scope, and yields each target's raw_identity. */
int tracer__open_census(struct tracer *tracer);
/* The rings of struct raw_identity and of struct arrival. */
int tracer__identity_ring(const struct tracer *tracer);
int tracer__arrival_ring(const struct tracer *tracer);

/* Whether a probe for one process fires in all its threads. If not, use ALL_PROCESSES. */
bool tracer__can_attach_by_pid(const struct tracer *tracer);
/* As the next, but silent, and for any thread. */
int tracer__link_collector(const struct tracer *tracer, int fd, const struct probe_notes *notes,
			   pid_t pid, link_vec *links);
/* Takes links over, to close them along with its own. */
void tracer__keep_links(struct tracer *tracer, link_vec *links);
/* `pid` may be ALL_PROCESSES. If `links` is NULL, the tracer keeps them. */
int tracer__attach_collector(struct tracer *tracer, int fd, const char *name, pid_t pid,
			     link_vec *links);

/* These three need settings.want_calls. Each cookie becomes the `site` of a struct record_call. */
int tracer__attach_sites(struct tracer *tracer, const struct probe_sites *sites, pid_t pid);
/* Says which arguments to read at the sites with this id. */
int tracer__plan_fetch(struct tracer *tracer, u64 id, const struct fetch_plan *plan);
int tracer__attach_usdt(struct tracer *tracer, const struct usdt_probe *probe, pid_t pid);

/* Does nothing unless the settings ask for samples. It lasts until the CPU goes offline. */
int tracer__sample_cpu(struct tracer *tracer, u32 cpu);
/* The descriptor of the ring of struct raw_stack, if the settings ask for any. */
int tracer__stack_ring(const struct tracer *tracer);
/* From now on, more of this process's stacks is copied. Any thread may call it. */
void tracer__deepen_stacks(const struct tracer *tracer, u32 pid);

/* The number of CPUs that this machine can ever have. */
u32 tracer__cpu_count(const struct tracer *tracer);
u32 tracer__ring_bytes(const struct tracer *tracer);
struct cpu_state *tracer__cpu_state(struct tracer *tracer, u32 cpu);
/* Returns a descriptor, or a negative errno. */
int tracer__make_ring(u32 size);
int tracer__use_ring(struct tracer *tracer, u32 cpu, int fd);
/* Drains the batch of the thread that is on the CPU now. */
void tracer__flush_cpu(struct tracer *tracer, u32 cpu);

/* How many events of that kind the kernel has hidden from the hooks since the last call. */
u64 tracer__take_skipped_hooks(struct tracer *tracer, enum loss_kind what);
/* How many targets have outlived their main thread since the last call, by its exit or an exec. */
u64 tracer__take_ended_leaders(struct tracer *tracer);

/* If so, the next may stay true for ever. */
bool tracer__may_have_missed_exit(const struct tracer *tracer);
bool tracer__has_live_children(const struct tracer *tracer);
/* Whether a target's collector has shown itself. */
bool tracer__saw_collector(const struct tracer *tracer);

/* Records the state of each target thread that is asleep, and what it waits for. */
void tracer__list_sleepers(struct tracer *tracer);
bool tracer__lacks_signal(const struct tracer *tracer, enum kernel_signal signal);
