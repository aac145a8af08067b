// SPDX-License-Identifier: BSD-3-Clause
#include "record/host/kernel.h"

#include <bpf/btf.h>

#include "util/map.h"

/* The hard interrupt and NMI bits of the preemption count, in include/linux/preempt.h. */
#define HARDIRQ_MASK 0x00ff0000
/* Kernels that count nested local_interrupt_disable() calls keep that count in those bits. */
#define HARDIRQ_MASK_MOVED 0x7f000000

static u64 key_of(const char *name, u32 kind)
{
	return hash_bytes(name, strlen(name)) + kind;
}

/* Notes the question, which look_up_types() then answers. */
static bool has_type(struct map *types, const char *name, u32 kind)
{
	return *(bool *)map__get_or_make(types, key_of(name, kind), sizeof(bool));
}

static void look_up_types(struct map *types, const struct btf *btf)
{
	u32 count = btf__type_cnt(btf);

	for (u32 id = 1; id < count; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		bool *exists = NULL;

		if (type->name_off)
			exists = map__get(types, key_of(btf__name_by_offset(btf, type->name_off),
							btf_kind(type)));
		if (exists)
			*exists = true;
	}
}

#define TRACEPOINT(name) ("btf_trace_" name)

static const char *const needs_of_signal[SIGNALS][6] = {
	[SIGNAL_PACKETS] = { TRACEPOINT("netif_rx"), TRACEPOINT("netif_receive_skb"),
			     TRACEPOINT("softirq_exit") },
	[SIGNAL_TIMERS] = { TRACEPOINT("timer_expire_entry"), TRACEPOINT("timer_expire_exit") },
	[SIGNAL_TICKS] = { TRACEPOINT("hrtimer_expire_entry"), TRACEPOINT("hrtimer_expire_exit") },
	[SIGNAL_HANDLERS] = { TRACEPOINT("signal_deliver") },
	[SIGNAL_DISKS] = { TRACEPOINT("block_bio_queue") },
	[SIGNAL_SOCKETS] = { TRACEPOINT("sock_recv_length"), TRACEPOINT("sk_data_ready") },
	[SIGNAL_CONNECTIONS] = { TRACEPOINT("inet_sock_set_state") },
	[SIGNAL_OLD_SOCKETS] = { TRACEPOINT("tcp_probe"), "tcp_recvmsg", "tcp_sendmsg",
				 "unix_stream_recvmsg", "unix_stream_sendmsg" },
	[SIGNAL_SENDPAGE] = { "tcp_sendpage", "unix_stream_sendpage" },
};

static bool has_all(struct map *types, const char *const *names)
{
	bool has_each = true;

	for (; *names; names++)
		has_each &= has_type(types, *names,
				     strncmp(*names, TRACEPOINT(""), strlen(TRACEPOINT("")))
					     ? BTF_KIND_FUNC
					     : BTF_KIND_TYPEDEF);
	return has_each;
}

/* Returns a per-CPU variable's place among the others, or -1. */
static s64 per_cpu_offset(const struct btf *btf, const struct btf_type *section, const char *name,
			  const char *member)
{
	for (int i = 0; section && i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *place = &btf_var_secinfos(section)[i];
		const struct btf_type *type = btf__type_by_id(btf, place->type);

		if (strcmp(btf__name_by_offset(btf, type->name_off), name) != 0)
			continue;
		if (!member)
			return place->offset;
		/* The member lies in unnamed unions and structs at the start of it. */
		type = btf__type_by_id(btf, btf__resolve_type(btf, type->type));
		while (type && btf_is_composite(type) && btf_vlen(type)) {
			for (int m = 0; m < btf_vlen(type); m++)
				if (!strcmp(btf__name_by_offset(btf, btf_members(type)[m].name_off),
					    member))
					return place->offset + btf_member_bit_offset(type, m) / 8;
			type = btf__type_by_id(btf, btf_members(type)->type);
		}
	}
	return -1;
}

static s64 preempt_count_offset(const struct btf *btf)
{
	int section_id = btf__find_by_name_kind(btf, ".data..percpu", BTF_KIND_DATASEC);
	const struct btf_type *section = section_id > 0 ? btf__type_by_id(btf, section_id) : NULL;
	s64 run_queue = per_cpu_offset(btf, section, "runqueues", NULL);
	s64 count = per_cpu_offset(btf, section, "__preempt_count", NULL);

	if (count < 0)
		count = per_cpu_offset(btf, section, "pcpu_hot",
				       "preempt_count"); /* Linux 6.2 to 6.14 */
	return run_queue < 0 || count < 0 ? 0 : count - run_queue;
}

/* No question may depend on the answer to another. */
static void ask(struct map *types, struct kernel_features *features)
{
	bool has_busy_count = has_type(types, "bpf_task_storage_busy", BTF_KIND_VAR);
	bool has_fast_srcu = has_type(types, "srcu_ctr", BTF_KIND_STRUCT);

	*features = (struct kernel_features){
		.has_exit_mm_release = has_type(types, "exit_mm_release", BTF_KIND_FUNC),
		.has_exec_mm_release = has_type(types, "exec_mm_release", BTF_KIND_FUNC),
		.has_prepare_exec =
			has_type(types, "btf_trace_sched_prepare_exec", BTF_KIND_TYPEDEF),
		.has_uprobe_multi = has_type(types, "bpf_uprobe_multi_link", BTF_KIND_STRUCT),
		.has_rcu_kfuncs = has_type(types, "bpf_rcu_read_lock", BTF_KIND_FUNC),
		/* Linux 6.2 added this helper, which looks up even while the storage is busy. */
		.refuses_lookups = !has_type(types, "bpf_task_storage_get_recur", BTF_KIND_FUNC) &&
				   has_busy_count,
		/* SRCU-fast then guards them. Up to Linux 6.12 the variable was a plain SRCU. */
		.preempts_tracepoints =
			has_type(types, "tracepoint_srcu_srcu_data", BTF_KIND_VAR) && has_fast_srcu,
		.hardirq_mask = has_type(types, "local_interrupt_disable_state", BTF_KIND_VAR)
					? HARDIRQ_MASK_MOVED
					: HARDIRQ_MASK,
	};
	for (int signal = 0; signal < SIGNALS; signal++)
		features->has_signal[signal] = has_all(types, needs_of_signal[signal]);
}

/* Each search takes a millisecond, so one pass answers all questions. */
void kernel__find_features(const struct btf *btf, struct kernel_features *features)
{
	struct map types = {};

	ask(&types, features);
	look_up_types(&types, btf);
	ask(&types, features);
	map__free_values(&types);
	features->preempt_count_offset = preempt_count_offset(btf);
}
