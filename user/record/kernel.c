// SPDX-License-Identifier: BSD-3-Clause
#include "record/kernel.h"

#include <bpf/btf.h>

#include "util/log.h"

/* The hard interrupt and NMI bits of the preemption count, in include/linux/preempt.h. */
#define HARDIRQ_MASK 0x00ff0000
/* Kernels that count nested local_interrupt_disable() calls keep that count in those bits. */
#define HARDIRQ_MASK_MOVED 0x7f000000

static bool has_type(const struct btf *btf, const char *name, u32 kind)
{
	return btf__find_by_name_kind(btf, name, kind) > 0;
}

/* Returns a per-CPU variable's place among the others, or -1. */
static s64 per_cpu_offset(const struct btf *btf, const char *name, const char *member)
{
	int section_id = btf__find_by_name_kind(btf, ".data..percpu", BTF_KIND_DATASEC);
	const struct btf_type *section = section_id > 0 ? btf__type_by_id(btf, section_id) : NULL;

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
	s64 run_queue = per_cpu_offset(btf, "runqueues", NULL);
	s64 count = per_cpu_offset(btf, "__preempt_count", NULL);

	if (count < 0)
		count = per_cpu_offset(btf, "pcpu_hot", "preempt_count"); /* Linux 6.2 to 6.14 */
	return run_queue < 0 || count < 0 ? 0 : count - run_queue;
}

int kernel__find_features(struct kernel_features *features)
{
	struct btf *btf = btf__load_vmlinux_btf();

	if (!btf)
		return fail(
			ENOTSUP,
			"this kernel does not describe its types in /sys/kernel/btf/vmlinux; use one built with CONFIG_DEBUG_INFO_BTF");
	*features = (struct kernel_features){
		.has_exit_mm_release = has_type(btf, "exit_mm_release", BTF_KIND_FUNC),
		.has_exec_mm_release = has_type(btf, "exec_mm_release", BTF_KIND_FUNC),
		.has_prepare_exec = has_type(btf, "btf_trace_sched_prepare_exec", BTF_KIND_TYPEDEF),
		.has_uprobe_multi = has_type(btf, "bpf_uprobe_multi_link", BTF_KIND_STRUCT),
		.has_rcu_kfuncs = has_type(btf, "bpf_rcu_read_lock", BTF_KIND_FUNC),
		.preempt_count_offset = preempt_count_offset(btf),
		.hardirq_mask = has_type(btf, "local_interrupt_disable_state", BTF_KIND_VAR)
					? HARDIRQ_MASK_MOVED
					: HARDIRQ_MASK,
	};
	btf__free(btf);
	return 0;
}
