/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/* The per-CPU rings, and the count of what did not get into them. */
#pragma once

#include "bpf/kernel.bpf.h"
#include "bpf/shared.h"

const volatile struct settings settings = {};
/* Starts and stops all hooks at one instant; attaching and detaching them takes long. */
volatile bool is_recording = false;

/* The recorder sizes both maps by the number of CPUs, and makes the rings. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(u32));
} rings SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, u32);
	__type(value, struct cpu_state);
} cpu_states SEC(".maps");

/* A program stays on its CPU even when it is preempted, so it looks these up once. */
struct output {
	void *ring; /* NULL on a CPU that has only just come online */
	struct cpu_state *cpu;
};

static __always_inline bool output__open(struct output *out)
{
	u32 cpu = bpf_get_smp_processor_id();

	out->cpu = bpf_map_lookup_elem(&cpu_states, &cpu);
	out->ring = bpf_map_lookup_elem(&rings, &cpu);
	return out->cpu;
}

static __always_inline void *output__reserve(const struct output *out, u32 size)
{
	return out->ring ? bpf_ringbuf_reserve(out->ring, size, 0) : NULL;
}

/*
 * The recorder comes by on a timer, and is woken early only by volume. Woken for every record, it
 * would feed on its own switches.
 */
static __always_inline u64 output__wake_flag(const struct output *out, u32 size)
{
	u32 unsignalled = out->cpu->unsignalled_bytes + size;
	bool wake = unsignalled >= settings.wake_up_bytes;

	out->cpu->unsignalled_bytes = wake ? 0 : unsignalled;
	return wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
}

static __always_inline void output__submit(const struct output *out, void *record, u32 size)
{
	bpf_ringbuf_submit(record, output__wake_flag(out, size));
}

/* For a record of any size. Returns whether there was room. */
static __always_inline bool output__write(const struct output *out, void *record, u32 size)
{
	return out->ring &&
	       !bpf_ringbuf_output(out->ring, record, size, output__wake_flag(out, size));
}

__noinline int count_loss(u32 what, u64 count)
{
	u64 now = bpf_ktime_get_ns();
	struct output out;

	if (what >= LOSS_KINDS || !output__open(&out))
		return 0;
	if (!out.cpu->first_loss_time)
		out.cpu->first_loss_time = now;
	out.cpu->last_loss_time = now;
	__sync_fetch_and_add(&out.cpu->lost[what], count);
	return 0;
}

/* Reserves a record of a fixed size and fills in its head, or counts it as lost. */
static __always_inline void *output__begin(const struct output *out, enum record_kind kind,
					   u32 size, u32 tid, enum loss_kind what)
{
	struct record *head = output__reserve(out, size);

	if (!head) {
		count_loss(what, 1);
		return NULL;
	}
	*head = (struct record){ kind, size / 8, tid, bpf_ktime_get_ns() };
	return head;
}
