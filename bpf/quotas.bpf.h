/* SPDX-License-Identifier: (GPL-2.0-only OR BSD-3-Clause) */
/*
 * Before Linux 6.18 a cgroup that runs out of quota is taken off the CPU as a whole, and only the
 * thread that was running shows it. The others learn of it as they get the CPU again, from the sum
 * of throttled time that their run queue keeps.
 */
#pragma once

#include "bpf/waits.bpf.h"

#define QUEUE_BITS 10
/* One that has many siblings can wait through several periods. */
#define KEPT_PAUSES 8

static struct throttling {
	u64 queue;
	u64 sum;
	u64 count; /* of pauses so far */
	struct pause {
		u64 until, ns; /* its end is when it was noticed */
	} pauses[KEPT_PAUSES];
} throttlings[1 << QUEUE_BITS];

static __always_inline bool throttles_whole_queues(struct task_struct *task)
{
	return !bpf_core_field_exists(task->throttled) && bpf_core_field_exists(task->se.cfs_rq) &&
	       bpf_core_field_exists(task->se.cfs_rq->throttled_clock_pelt_time);
}

/* For the thread that shows it. */
static __always_inline void note_throttling(struct task_struct *prev)
{
	struct cfs_rq *queue = throttles_whole_queues(prev) ? prev->se.cfs_rq : NULL;
	struct throttling *known = &throttlings[slot_of(queue, QUEUE_BITS)];

	if (queue && known->queue != (u64)queue)
		*known = (struct throttling){ (u64)queue, queue->throttled_clock_pelt_time };
}

static __always_inline void send_throttling(const struct output *out, struct task_struct *next,
					    u64 now)
{
	struct cfs_rq *queue = throttles_whole_queues(next) ? next->se.cfs_rq : NULL;
	u64 sum = queue ? queue->throttled_clock_pelt_time : 0;
	struct throttling *known = &throttlings[slot_of(queue, QUEUE_BITS)];
	u64 since;

	if (!sum || next->prio < MAX_RT_PRIO)
		return;
	if (known->queue != (u64)queue)
		*known = (struct throttling){ (u64)queue, sum };
	if (known->sum != sum) {
		known->pauses[known->count++ % KEPT_PAUSES] =
			(struct pause){ now, sum - known->sum };
		known->sum = sum;
	}
	since = sleeper_of(next)->pid == next->pid ? sleeper_of(next)->since : 0;
	for (u64 i = 0; i < KEPT_PAUSES; i++) {
		const struct pause *pause = &known->pauses[(known->count + i) % KEPT_PAUSES];
		struct record_throttled record = { { RECORD_HEAD(RECORD_THROTTLED, record),
						     tid_of(next), now },
						   pause->until,
						   pause->ns };

		if (pause->until > since && !output__write(out, &record, sizeof(record)))
			count_loss(LOSS_SCHED, 1);
	}
}
