/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/*
 * The programs of -u, --probe and --probes. Each hit becomes one record_call. Those that read
 * arguments are sleepable, since a program may pass a text that it has never touched.
 */
#pragma once

#include "bpf/uprobe.bpf.h"

#include <bpf/usdt.bpf.h>

/* By the id of a site. The recorder sizes it. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, u64);
	__type(value, struct fetch_plan);
} fetch_plans SEC(".maps");

/* Hits that no thread's sequence could count. Each leaves a gap in every one. */
u32 unsequenced_calls = 0;

struct call_with_numbers {
	struct record_call call;
	struct call_values values;
};

/* A text is read if at most PROBE_MAX_TEXT bytes lie before it. */
struct call_with_texts {
	struct call_with_numbers numbers;
	char texts[2 * PROBE_MAX_TEXT + 8];
};

/* Returns false if the hit is not to be sent. */
static __always_inline bool count_hit(bool is_sleepable, u32 *sequence)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *thread, *process;

	if (!is_recording)
		return false;
	if (is_sleepable && settings.has_rcu_kfuncs)
		bpf_rcu_read_lock();
	process = make_state(task->group_leader);
	if (is_sleepable && settings.has_rcu_kfuncs)
		bpf_rcu_read_unlock();
	adopt_at_probe(task, process);
	if (process && !process->is_target)
		return false;
	thread = make_state(task);
	if (!thread || !process) {
		__sync_fetch_and_add(&unsequenced_calls, 1);
		count_loss(LOSS_UNREAD, 1);
		return false;
	}
	*sequence = thread->call_sequence++ + unsequenced_calls;
	return true;
}

/* Reserves `size` bytes and fills in the record_call, or counts it as lost. */
static __always_inline void *begin_call(const struct output *out, struct pt_regs *ctx, u64 site,
					u32 sequence, u32 size)
{
	struct task_struct *task = bpf_get_current_task_btf();
	/* First: if we are preempted, a later time would hold up the records behind this one. */
	u64 time = bpf_ktime_get_ns();
	struct record_call *record = output__reserve(out, size);

	if (!record) {
		count_loss(LOSS_ITT, 1);
		return NULL;
	}
	*record = (struct record_call){
		.head = { RECORD_CALL, size / 8, tid_of(task), time },
		.pid = pid_of(task),
		.sequence = sequence,
		.site = site,
		.sp = PT_REGS_SP(ctx),
	};
	if (!(site & CALL_IS_PROBE))
		bpf_probe_read_user(&record->return_address, sizeof(u64), (void *)PT_REGS_SP(ctx));
	return record;
}

SEC("uprobe")
int on_call(struct pt_regs *ctx)
{
	struct record_call *record;
	struct output out;
	u32 sequence;

	stay_on_thread_stack(ctx);
	if (!output__open(&out) || !count_hit(false, &sequence))
		return 0;
	record = begin_call(&out, ctx, bpf_get_attach_cookie(ctx), sequence, sizeof(*record));
	if (record)
		output__submit(&out, record, sizeof(*record));
	return 0;
}

/* The registers that hold a function's first six integers and pointers. Only x86-64 has -u. */
static __always_inline long read_parameter(struct pt_regs *ctx, u8 index, long *value)
{
#ifdef __TARGET_ARCH_x86
	u64 offset = index == 0	  ? __builtin_offsetof(struct pt_regs, rdi)
		     : index == 1 ? __builtin_offsetof(struct pt_regs, rsi)
		     : index == 2 ? __builtin_offsetof(struct pt_regs, rdx)
		     : index == 3 ? __builtin_offsetof(struct pt_regs, rcx)
		     : index == 4 ? __builtin_offsetof(struct pt_regs, r8)
				  : __builtin_offsetof(struct pt_regs, r9);

	return bpf_probe_read_kernel(value, sizeof(*value), (void *)ctx + offset);
#else
	return -EINVAL;
#endif
}

static __always_inline long read_argument(struct pt_regs *ctx, bool is_usdt, u8 index, long *value)
{
	return is_usdt ? bpf_usdt_arg(ctx, index, value) : read_parameter(ctx, index, value);
}

/* The arguments as the probe has them, before any text is copied. */
struct raw_values {
	struct call_values values; /* a text's is its address */
	u32 lengths[PROBE_MAX_VALUES];
	u32 texts; /* a bit for each value */
};

/* Global, as are the next two, so that the verifier goes through it once. */
__noinline int keep_value(struct raw_values *raw, u64 index, const struct fetch *fetch, u64 value,
			  u32 length)
{
	u32 spare;
	char byte;

	if (!raw || !fetch || index >= PROBE_MAX_VALUES)
		return 0;
	spare = (64 - fetch->bits) & 63;
	if (fetch->kind == FETCH_SIGNED) {
		value = (s64)(value << spare) >> spare;
	} else if (fetch->kind == FETCH_UNSIGNED) {
		value = value << spare >> spare;
	} else if (value) {
		/* Brings its pages in now: to sleep with a reservation would hold up the ring. */
		bpf_copy_from_user(&byte, 1, (void *)value);
		bpf_copy_from_user(&byte, 1, (void *)value + PROBE_MAX_TEXT - 1);
		raw->texts |= 1 << index;
	} else {
		return 0;
	}
	raw->values.values[index] = value;
	raw->values.present |= 1 << index;
	raw->lengths[index] = length;
	return 0;
}

#define UP_TO_NUL 0xffffffffU

__noinline int copy_text(struct call_with_texts *record, u64 index, u64 length)
{
	struct call_values *values;
	const void *address;
	bool is_cut;
	long size;
	char next;
	u64 at;

	if (!record || index >= PROBE_MAX_VALUES)
		return 0;
	values = &record->numbers.values;
	address = (const void *)values->values[index];
	at = values->text_size;
	if (at > PROBE_MAX_TEXT) {
		size = -1;
	} else if (length == UP_TO_NUL) {
		size = bpf_probe_read_user_str(record->texts + at, PROBE_MAX_TEXT, address);
		/* That counts the NUL, but Linux 6.1 gives 0 for an empty text. */
		if (size > 0)
			size--;
	} else {
		size = length < PROBE_MAX_TEXT ? length : PROBE_MAX_TEXT - 1;
		barrier_var(size);
		size &= PROBE_MAX_TEXT - 1;
		if (bpf_probe_read_user(record->texts + at, size, address))
			size = -1;
	}
	if (length != UP_TO_NUL)
		is_cut = size != (long)length;
	else if (size == PROBE_MAX_TEXT - 1)
		is_cut = bpf_probe_read_user(&next, 1, address + size) || next;
	else
		is_cut = size < 0;
	values->cut |= is_cut << index;
	values->values[index] = size < 0 ? 0 : size;
	values->text_size += values->values[index];
	return 0;
}

/* Shortens the record to its texts, and keeps older bytes of the ring out of its last word. */
__noinline int end_texts(struct call_with_texts *record)
{
	u64 size;

	if (!record)
		return 0;
	size = record->numbers.values.text_size;
	if (size > 2 * PROBE_MAX_TEXT)
		return 0;
	__builtin_memset(record->texts + size, 0, 8);
	record->numbers.call.head.words = (sizeof(record->numbers) + size + 7) / 8;
	return 0;
}

static __always_inline void send_values(struct pt_regs *ctx, u64 site, bool is_usdt)
{
	u64 id = site >> CALL_FLAG_BITS;
	const struct fetch_plan *plan = bpf_map_lookup_elem(&fetch_plans, &id);
	struct call_with_numbers *small;
	struct call_with_texts *large;
	struct raw_values raw = {};
	struct output out;
	u32 sequence;

	if (!plan || !output__open(&out) || !count_hit(true, &sequence))
		return;
	for (u64 i = 0; i < PROBE_MAX_VALUES && plan->values[i].kind; i++) {
		const struct fetch *fetch = &plan->values[i];
		long value = 0, length = UP_TO_NUL;

		if (!read_argument(ctx, is_usdt, fetch->argument, &value) &&
		    (fetch->kind != FETCH_SIZED_TEXT ||
		     !read_argument(ctx, is_usdt, fetch->argument + 1, &length)))
			keep_value(&raw, i, fetch, value, length);
	}
	if (!raw.texts) {
		small = begin_call(&out, ctx, site, sequence, sizeof(*small));
		if (!small)
			return;
		small->values = raw.values;
		output__submit(&out, small, sizeof(*small));
		return;
	}
	large = begin_call(&out, ctx, site, sequence, sizeof(*large));
	if (!large)
		return;
	large->numbers.values = raw.values;
	for (u64 i = 0; i < PROBE_MAX_VALUES; i++)
		if (raw.texts >> i & 1)
			copy_text(large, i, raw.lengths[i]);
	end_texts(large);
	output__submit(&out, large, sizeof(*large));
}

SEC("uprobe")
int on_call_with_values(struct pt_regs *ctx)
{
	stay_on_thread_stack(ctx);
	send_values(ctx, bpf_get_attach_cookie(ctx), false);
	return 0;
}

SEC("usdt")
int on_usdt(struct pt_regs *ctx)
{
	stay_on_thread_stack(ctx);
	send_values(ctx, bpf_usdt_cookie(ctx), true);
	return 0;
}
