/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/*
 * Who is behind a wake-up that comes from an interrupt.
 *
 * A packet for loopback or veth enters netif_rx() in its sender's context, and is delivered by a
 * softirq: on the same stack as a rule, but with RPS on another CPU and under load in ksoftirqd. So
 * the sender is noted by the packet's address, and looked up when delivery begins. What a timer or
 * another packet sends, such as an ACK or a frame that a bridge forwards, inherits its origin.
 */
#pragma once

#include "bpf/ids.bpf.h"
#include "bpf/syscalls.bpf.h"

#define PACKET_BITS 10

static struct packet_note {
	u64 packet;
	u64 device;
	struct origin origin;
} packet_notes[1 << PACKET_BITS];

static __always_inline struct cpu_state *this_cpu(void)
{
	u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&cpu_states, &cpu);
}

/*
 * On x86 the count is a per-CPU variable, which BPF can name only on kernels that keep the symbols
 * of data. It lies at a known distance from the run queue, and the current task leads to that.
 */
static __always_inline bool read_preempt_count(struct cpu_state *cpu, struct task_struct *current,
					       u32 *count)
{
	if (bpf_core_field_exists(current->thread_info.preempt)) {
		*count = current->thread_info.preempt.count;
		return true;
	}
	if (!settings.preempt_count_offset || !bpf_core_field_exists(current->se.cfs_rq))
		return false;
	if (!cpu->preempt_count_address) {
		u64 run_queue = (u64)BPF_CORE_READ(current, se.cfs_rq, rq);

		if (!run_queue)
			return false;
		cpu->preempt_count_address = run_queue + settings.preempt_count_offset;
	}
	return !bpf_probe_read_kernel(count, sizeof(*count), (void *)cpu->preempt_count_address);
}

static __always_inline u8 wake_context(struct cpu_state *cpu, struct task_struct *current)
{
	u32 count = 0;

	if (!read_preempt_count(cpu, current, &count))
		return current->pid ? WAKE_BY_UNKNOWN : WAKE_BY_HARDIRQ;
	if (count & settings.hardirq_mask)
		return WAKE_BY_HARDIRQ;
	return count & PREEMPT_IN_SOFTIRQ ? WAKE_BY_SOFTIRQ : WAKE_BY_THREAD;
}

/*
 * A thread can deliver a packet itself, as with a write to a tun device. No softirq ends then, but
 * it holds them off for as long as the delivery lasts.
 */
static __always_inline bool is_delivering(struct cpu_state *cpu, struct task_struct *current,
					  u8 context)
{
	u32 count = 0;

	if (!cpu->packet || cpu->packet_host != current->pid)
		return false;
	if (bpf_core_field_exists(current->softirq_disable_cnt))
		return current->softirq_disable_cnt;
	return context != WAKE_BY_THREAD || !read_preempt_count(cpu, current, &count) ||
	       count & SOFTIRQ_MASK;
}

/*
 * The packet that wakes a thread, or 0. A network card hands over a list, and all of it has passed
 * the tracepoint before the first is delivered. The last has had its turn once TCP has taken its
 * device off it.
 */
static __always_inline u64 waking_packet(struct cpu_state *cpu)
{
	struct sk_buff *skb = (void *)cpu->packet;

	return cpu->of_packet.source == SOURCE_NETWORK && BPF_CORE_READ(skb, dev) ? 0 : (u64)skb;
}

/* `timer` is set to the one that is expiring, if that is the origin. */
static __always_inline struct origin find_origin(struct cpu_state *cpu, struct task_struct *current,
						 u8 context, u64 *timer)
{
	int pid = current->pid;

	*timer = 0;
	if (cpu->hrtimer && cpu->hrtimer_host == pid) {
		*timer = cpu->hrtimer;
		return (struct origin){ (u64)BPF_CORE_READ((struct hrtimer *)*timer, function),
					.source = SOURCE_TIMER };
	}
	/* A device has interrupted whatever was going on. */
	if (context == WAKE_BY_HARDIRQ)
		return (struct origin){};
	if (cpu->timer && cpu->timer_host == pid) {
		*timer = cpu->timer;
		return (struct origin){ (u64)BPF_CORE_READ((struct timer_list *)*timer, function),
					.source = SOURCE_TIMER };
	}
	return is_delivering(cpu, current, context) ? cpu->of_packet : (struct origin){};
}

SEC("tp_btf/netif_rx")
int BPF_PROG(signal_packet_sent, struct sk_buff *skb)
{
	struct task_struct *current = bpf_get_current_task_btf();
	struct packet_note *note = &packet_notes[slot_of(skb, PACKET_BITS)];
	struct cpu_state *cpu = this_cpu();
	struct origin origin;
	u64 timer;
	u8 context;

	if (!cpu)
		return 0;
	context = wake_context(cpu, current);
	origin = find_origin(cpu, current, context, &timer);
	if (!origin.source && (context == WAKE_BY_THREAD || context == WAKE_BY_UNKNOWN))
		origin = (struct origin){ .tid = tid_of(current), .source = SOURCE_PACKET };
	*note = (struct packet_note){ (u64)skb, (u64)skb->dev, origin };
	return 0;
}

SEC("tp_btf/netif_receive_skb")
int BPF_PROG(signal_packet_received, struct sk_buff *skb)
{
	struct packet_note *note = &packet_notes[slot_of(skb, PACKET_BITS)];
	struct cpu_state *cpu = this_cpu();

	/* A bridge passes a packet up a second time. The first time, it has no interface yet. */
	if (!cpu || (cpu->packet == (u64)skb && skb->skb_iif))
		return 0;
	cpu->packet = (u64)skb;
	cpu->packet_host = bpf_get_current_task_btf()->pid;
	cpu->of_packet = (struct origin){ .source = SOURCE_NETWORK };
	if (note->packet != (u64)skb)
		return 0;
	if (note->device == (u64)skb->dev && note->origin.source)
		cpu->of_packet = note->origin;
	note->packet = 0;
	return 0;
}

SEC("tp_btf/softirq_exit")
int signal_softirq_exit(void *ctx)
{
	struct cpu_state *cpu = this_cpu();

	if (cpu)
		cpu->packet = 0;
	return 0;
}

SEC("tp_btf/timer_expire_entry")
int BPF_PROG(signal_timer, struct timer_list *timer)
{
	struct cpu_state *cpu = this_cpu();

	if (cpu) {
		cpu->timer = (u64)timer;
		cpu->timer_host = bpf_get_current_task_btf()->pid;
	}
	return 0;
}

SEC("tp_btf/timer_expire_exit")
int signal_timer_exit(void *ctx)
{
	struct cpu_state *cpu = this_cpu();

	if (cpu)
		cpu->timer = 0;
	return 0;
}
