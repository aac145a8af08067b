// SPDX-License-Identifier: BSD-3-Clause
#include "analyze/stats/thread_times.h"

/* Of a wait for a CPU that lasts through more turns, the earlier part is blamed on nobody. */
#define TURNS 128

/* Who had a CPU lately. */
struct cpu_turns {
	u64 count;
	struct turn {
		s64 start;
		const struct thread *holder; /* NULL if that is in doubt */
	} ring[TURNS];
};

bool host__is_own_recording(const struct host *host)
{
	static const char command[] = "seatrace record ";

	return !strncmp(host->command, command, strlen(command));
}

static bool is_wanted(struct thread_times *times, const struct thread *thread)
{
	if (unlikely(!times->has_read_host)) {
		const struct host *host = &timeline__summary(times->timeline)->host;

		times->takes_all = !times->is_live && !host__is_own_recording(host);
		times->has_read_host = true;
	}
	return thread->tid &&
	       (times->takes_all || thread->process->is_target || thread->process->itt_events) &&
	       thread__is_selected(thread);
}

static const char *name_of_party(const struct thread *party, const struct thread *waiter)
{
	const char *name = party->process == waiter->process ? party->name : party->process->name;

	return *name ? name : NULL;
}

/* Whether the holder has kept the CPU until `now`. It has not if the kernel hid its leaving. */
static bool is_still_on(const struct turn *turn, u32 cpu, s64 now)
{
	const struct stretch *present = &turn->holder->stretch;

	return turn->holder->cpu == cpu &&
	       (present->state == STATE_RUNNING || present->start >= now);
}

/* Returns how much of the wait it could blame on someone. */
static u64 blame_holders(struct thread_times *times, struct thread_time *row,
			 const struct stretch *wait, s64 start, s64 end)
{
	u32 cpu = wait->first_cpu != NO_CPU ? wait->first_cpu : row->woken_cpu;
	const struct cpu_turns *turns;
	u64 blamed = 0;

	if (cpu == NO_CPU)
		cpu = wait->cpu;
	turns = cpu < times->by_cpu.count ? times->by_cpu.items[cpu] : NULL;
	for (u64 back = 1; turns && back <= MIN(turns->count, TURNS) && end > start; back++) {
		const struct turn *turn = &turns->ring[(turns->count - back) % TURNS];
		s64 from = MAX(turn->start, start);

		if (from >= end)
			continue;
		if (turn->holder && turn->holder->tid && turn->holder != row->thread &&
		    (back > 1 || is_still_on(turn, cpu, end))) {
			wait_sums__add(&row->waits,
				       &(struct wait_sum){ wait->reason,
							   name_of_party(turn->holder, row->thread),
							   .ns = end - from });
			blamed += end - from;
		}
		end = from;
	}
	return blamed;
}

static void add_wait(struct thread_times *times, struct thread_time *row,
		     const struct stretch *stretch, s64 start, s64 end)
{
	struct wait_sum wait = { stretch->reason, .ns = end - start };

	if (stretch->state == STATE_BLOCKED) {
		wait.by = stretch->waker ? name_of_party(stretch->waker, row->thread) : NULL;
		wait.syscall = stretch->wait.syscall;
		wait.object = stretch->wait.name;
		wait.object_lead_ns = wait.ns;
	} else if (stretch->reason == REASON_CPU_TAKEN) {
		wait.ns -= blame_holders(times, row, stretch, start, end);
	}
	if (wait.ns)
		wait_sums__add(&row->waits, &wait);
}

static void add_stretch(struct thread_times *times, const struct stretch *stretch, s64 end)
{
	struct thread_time *row = vec_at(&times->by_thread, stretch->thread->index);
	s64 start = MAX(stretch->start, times->since);
	bool is_first = !row->thread;

	if (is_first)
		row->woken_cpu = NO_CPU;
	row->thread = stretch->thread;
	if (end > start && (stretch->state != STATE_UNKNOWN || !row->has_exited)) {
		row->state_ns[stretch->state] += end - start;
		times->total_ns += end - start;
		reason_times__add(&row->reasons, stretch->reason, end - start);
		if (stretch->state == STATE_RUNNABLE || stretch->state == STATE_BLOCKED)
			add_wait(times, row, stretch, start, end);
		/* No trace tells what a thread did before its first switch. */
		else if (stretch->state == STATE_UNKNOWN &&
			 (!is_first || start < times->blind_until))
			times->doubtful_ns += end - start;
	}
	row->woken_cpu = stretch->state == STATE_BLOCKED ? stretch->cpu : NO_CPU;
}

static void on_stretch(void *context, const struct stretch *stretch)
{
	if (is_wanted(context, stretch->thread))
		add_stretch(context, stretch, stretch->end);
}

/* `leaver` is NULL if the holder was only found there. */
static void add_turn(struct thread_times *times, const struct sched_event *event,
		     const struct thread *leaver, const struct thread *holder)
{
	struct cpu_turns **slot, *turns;
	struct turn *last;

	if (event->cpu == NO_CPU)
		return;
	slot = vec_at(&times->by_cpu, event->cpu);
	if (unlikely(!*slot))
		*slot = xcalloc(1, sizeof(**slot));
	turns = *slot;
	last = &turns->ring[(turns->count - 1) % TURNS];
	if (last->holder != leaver)
		last->holder = NULL;
	turns->ring[turns->count++ % TURNS] = (struct turn){ event->time, holder };
}

static void set_exited(struct thread_times *times, const struct thread *thread, bool has_exited)
{
	vec_at(&times->by_thread, thread->index)->has_exited = has_exited;
}

static void on_sched(void *context, const struct sched_event *event)
{
	if (event->kind == SCHED_SWITCH) {
		add_turn(context, event, event->thread, event->other);
		if (unlikely(event->state & (SWITCH_DEAD | SWITCH_ZOMBIE)))
			set_exited(context, event->thread, true);
	} else if (event->kind == SCHED_ON_CPU) {
		add_turn(context, event, NULL, event->thread);
	} else if (event->kind != SCHED_WAKE && event->kind != SCHED_RENAME) {
		/* A fork may reuse the index of a thread that is gone, and an exec its id. */
		set_exited(context, event->thread, event->kind == SCHED_EXIT);
	}
}

static void on_loss(void *context, const struct loss *loss)
{
	struct thread_times *times = context;

	if (loss->what == LOSS_SCHED)
		times->blind_until = MAX(times->blind_until, loss->end);
}

static void on_sweep(void *context)
{
	struct thread_times *times = context;

	vec_for_each(row, &times->by_thread) {
		timeline__keep_thread(row->thread);
		vec_for_each(wait, &row->waits) {
			timeline__keep_name(wait->by);
			timeline__keep_name(wait->syscall);
			timeline__keep_name(wait->object);
		}
	}
	vec_for_each(turns, &times->by_cpu)
		for (size_t i = 0; *turns && i < TURNS; i++)
			timeline__keep_thread((*turns)->ring[i].holder);
}

struct observer thread_times__observer(struct thread_times *times)
{
	return (struct observer){ times, .stretch = on_stretch, .sched = on_sched, .loss = on_loss,
				  .sweep = on_sweep };
}

void thread_times__close(struct thread_times *times, s64 time)
{
	const struct host *host = &timeline__summary(times->timeline)->host;
	/* Otherwise a thread of which nothing was seen may be long gone. */
	bool sees_exits = !times->starts_late && strcmp(host->sched, "none") != 0;

	for (size_t i = 0; i < timeline__thread_count(times->timeline); i++) {
		const struct thread *thread = timeline__thread(times->timeline, i);
		const struct thread_time *row = vec_at(&times->by_thread, thread->index);

		if (is_wanted(times, thread) && (thread->state != STATE_UNKNOWN || row->thread ||
						 (sees_exits && !row->has_exited)))
			add_stretch(times, &thread->stretch, time);
	}
}

void thread_times__restart(struct thread_times *times, s64 time)
{
	vec_for_each(row, &times->by_thread) {
		free(row->reasons);
		vec_free(&row->waits);
		*row = (struct thread_time){ .has_exited = row->has_exited };
	}
	times->total_ns = times->doubtful_ns = 0;
	times->since = time;
}

void thread_times__free(struct thread_times *times)
{
	thread_times__restart(times, 0);
	vec_for_each(turns, &times->by_cpu)
		free(*turns);
	vec_free(&times->by_cpu);
	vec_free(&times->by_thread);
}

u64 thread_times__hidden_ns(const struct thread_times *times)
{
	const struct trace_summary *summary = timeline__summary(times->timeline);

	return summary->unseen_switches || summary->lost[LOSS_SCHED] ? times->doubtful_ns : 0;
}
