// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/process_list.h"

static void add_to_sum(struct listed_times *sum, const struct thread_time *thread)
{
	struct reason_split split = reason_times__split(thread->reasons, thread->state_ns);

	for (int state = 0; state < THREAD_STATES; state++)
		sum->state_ns[state] += thread->state_ns[state];
	for (int reason = 0; reason < REASONS; reason++)
		reason_times__add(&sum->reasons, reason, split.ns[reason]);
	vec_for_each(wait, &thread->waits)
		wait_sums__add(&sum->waits, wait);
}

static void move_thread(struct process_times *process, struct thread_time *from)
{
	struct listed_times thread = { from->thread->tid, xstrdup(from->thread->name),
				       .reasons = from->reasons, .waits = from->waits };

	memcpy(thread.state_ns, from->state_ns, sizeof(thread.state_ns));
	from->reasons = NULL;
	from->waits = (wait_sums){};
	vec_push(&process->threads, thread);
}

static const char *copy_name(const char *name)
{
	return name ? xstrdup(name) : NULL;
}

static void keep_largest_waits(wait_sums *waits)
{
	size_t kept = 0, counts[THREAD_STATES] = {};

	wait_sums__sort(waits);
	vec_for_each(wait, waits) {
		if (counts[reason__state(wait->reason)]++ >= LISTED_WAITS)
			continue;
		wait->by = copy_name(wait->by);
		wait->syscall = copy_name(wait->syscall);
		wait->object = copy_name(wait_sum__object(wait));
		waits->items[kept++] = *wait;
	}
	waits->count = kept;
}

static u64 demand_of(const struct listed_times *times)
{
	return times->state_ns[STATE_RUNNING] + times->state_ns[STATE_RUNNABLE];
}

/* It serves for processes too, which begin with their sums. */
static int compare_times(const void *left, const void *right)
{
	const struct listed_times *a = left, *b = right;

	return COMPARE(demand_of(b), demand_of(a)) ?: COMPARE(a->id, b->id);
}

struct process_list process_list__take(struct thread_times *times)
{
	VEC(size_t) places = {}; /* by process, from 1 */
	struct process_list list = {};

	vec_for_each(row, &times->by_thread) {
		const struct process *process = row->thread ? row->thread->process : NULL;
		size_t *place;

		if (!process)
			continue;
		place = vec_at(&places, process->index);
		if (!*place) {
			vec_push(
				&list.processes,
				(struct process_times){ { process->pid, xstrdup(process->name) } });
			*place = list.processes.count;
		}
		add_to_sum(&list.processes.items[*place - 1].sum, row);
		move_thread(&list.processes.items[*place - 1], row);
	}
	vec_free(&places);
	vec_for_each(process, &list.processes) {
		keep_largest_waits(&process->sum.waits);
		vec_for_each(thread, &process->threads)
			keep_largest_waits(&thread->waits);
		vec_sort(&process->threads, compare_times);
	}
	vec_sort(&list.processes, compare_times);
	return list;
}

static void free_times(struct listed_times *times)
{
	vec_for_each(wait, &times->waits) {
		free((char *)wait->by);
		free((char *)wait->syscall);
		free((char *)wait->object);
	}
	vec_free(&times->waits);
	free(times->reasons);
	free(times->name);
}

void process_list__free(struct process_list *list)
{
	vec_for_each(process, &list->processes) {
		vec_for_each(thread, &process->threads)
			free_times(thread);
		vec_free(&process->threads);
		free_times(&process->sum);
	}
	vec_free(&list->processes);
}
