// SPDX-License-Identifier: BSD-3-Clause
/* Counts the hooks that the kernel did not run, as loss. */
#include <bpf/bpf.h>

#include "record/bpf/tracer_state.h"

/* The kernel skips a program on a CPU where it is running already. */
static u64 times_skipped(const struct bpf_program *program)
{
	struct bpf_prog_info info = {};
	u32 size = sizeof(info);
	int fd = bpf_program__fd(program);

	return fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &size) ? 0 : info.recursion_misses;
}

/* The kernel does not tell whose call it was, so this is the most that the targets have lost. */
static u64 skipped_socket_hooks(const struct seatrace_bpf *bpf)
{
	const struct bpf_program *programs[] = {
		bpf->progs.socket_read,		 bpf->progs.socket_send,
		bpf->progs.old_socket_tcp_read,	 bpf->progs.old_socket_tcp_send,
		bpf->progs.old_socket_unix_read, bpf->progs.old_socket_unix_send,
		bpf->progs.page_socket_tcp_send, bpf->progs.page_socket_unix_send
	};
	u64 skipped = 0;

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++)
		skipped += times_skipped(programs[i]);
	return skipped;
}

/*
 * For the hooks of processes, see bpf/spare.bpf.h. An interrupt can come into that for wake-ups
 * when a thread wakes itself. Switches have interrupts off, and a skipped drain shows at the next.
 */
static u64 skipped_hooks(const struct seatrace_bpf *bpf, enum loss_kind what)
{
	u64 skipped;

	if (what == LOSS_SCHED)
		return times_skipped(bpf->progs.on_waking);
	if (what == LOSS_ITT && bpf->bss->has_server)
		return skipped_socket_hooks(bpf);
	if (what != LOSS_PROCESS)
		return 0;
	skipped = times_skipped(bpf->progs.on_fork) + times_skipped(bpf->progs.on_exec) +
		  times_skipped(bpf->progs.on_process_exit) + times_skipped(bpf->progs.on_rename) +
		  times_skipped(bpf->progs.on_cgroup_move);
	skipped -= __atomic_load_n(&bpf->bss->rescued_hooks, __ATOMIC_RELAXED);
	return MAX((s64)skipped, 0);
}

u64 tracer__take_skipped_hooks(struct tracer *tracer, enum loss_kind what)
{
	u64 before = tracer->skipped_hooks[what], now = skipped_hooks(tracer->bpf, what);
	u64 total = now;

	/* A spare hook may be about to run, so it is given until the next look. */
	if (what == LOSS_PROCESS && tracer->bpf->bss->is_recording)
		total = MIN(now, tracer->skipped_at_last_look[what]);
	tracer->skipped_at_last_look[what] = now;
	tracer->skipped_hooks[what] = MAX(total, before);
	return tracer->skipped_hooks[what] - before;
}
