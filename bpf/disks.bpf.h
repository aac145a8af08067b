/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/*
 * Who loads each disk. A busy thread gets one record a millisecond, and not one for each request.
 * The rest follows as it leaves the CPU.
 */
#pragma once

#include "bpf/origins.bpf.h"
#include "bpf/targets.bpf.h"

#define DISK_IO_PERIOD_NS 1000000
#define MINOR_BITS 20

static __always_inline void send_disk_io(const struct output *out, u64 now)
{
	struct record_disk_io *pending = &out->cpu->disk_io;

	pending->head.time = now;
	if (!output__write(out, pending, sizeof(*pending)))
		count_loss(LOSS_SCHED, 1);
	pending->bytes = 0;
}

/* It runs on the thread that submits the request, which for write-back is not the writer. */
SEC("tp_btf/block_bio_queue")
int BPF_PROG(signal_disk_io, struct bio *bio)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct gendisk *disk = bio->bi_bdev->bd_disk;
	u32 device = disk->major << MINOR_BITS | disk->first_minor, tid = tid_of(task);
	struct record_disk_io *pending;
	struct output out;
	u64 now;

	if (!is_recording || !output__open(&out) ||
	    (settings.sched_scope != SCHED_SCOPE_ALL && !is_target(task)))
		return 0;
	pending = &out.cpu->disk_io;
	now = bpf_ktime_get_ns();
	if (pending->head.tid != tid || pending->device != device) {
		if (pending->bytes)
			send_disk_io(&out, now);
		*pending = (struct record_disk_io){ { RECORD_HEAD(RECORD_DISK_IO, *pending), tid },
						    pid_of(task),
						    device };
	}
	pending->bytes += bio->bi_iter.bi_size;
	if (now - pending->head.time >= DISK_IO_PERIOD_NS)
		send_disk_io(&out, now);
	return 0;
}
