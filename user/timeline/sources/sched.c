// SPDX-License-Identifier: BSD-3-Clause
/* Follows each thread's life and state through the kernel's records. */
#include "store/chunk.h"
#include "timeline/model/identities.h"
#include "timeline/model/lives.h"
#include "timeline/model/pairing.h"
#include "timeline/model/points.h"
#include "timeline/model/stacks.h"
#include "timeline/model/states.h"
#include "timeline/model/tasks.h"
#include "timeline/model/threads.h"
#include "timeline/sources/source.h"
#include "timeline/sources/waits.h"

struct sched {
	struct source source;
	VEC(u32) holder_by_cpu; /* the tid that the last switch went to */
	/* Whether it was woken while still on its CPU, on its way to sleep. */
	THREAD_TABLE(bool) early_wakes;
};

static void show(struct model *model, struct sched_event *event, u64 *counter)
{
	event->time = model->now;
	notify(&model->taps, sched, event);
	if (!model->is_in_range)
		return;
	if (counter)
		++*counter;
	notify(&model->observers, sched, event);
}

static bool is_off_cpu(const struct thread_node *thread)
{
	return thread->thread.state == STATE_RUNNABLE || thread->thread.state == STATE_BLOCKED;
}

static void stop_running(struct model *model, struct thread_node *thread, u32 state)
{
	bool is_runnable =
		state == SWITCH_RUNNABLE || state & (SWITCH_PREEMPTED | SWITCH_THROTTLED);
	enum reason reason = state & SWITCH_THROTTLED ? REASON_THROTTLED : REASON_CPU_TAKEN;
	struct stretch *stretch = states__enter(
		model, thread, is_runnable ? reason : reason_while_asleep(state), model->now);

	stretch->switch_state = state;
	stretch->first_cpu = thread->thread.cpu;
	if (stretch->state == STATE_BLOCKED)
		stretch->stack = thread->blocking_stack;
}

static void leave_cpu(struct model *model, struct thread_node *thread, u32 state, u32 cpu)
{
	/* The switch that gave it the CPU is missing. */
	if (is_off_cpu(thread))
		states__doubt(model, thread);
	thread->thread.cpu = thread->thread.stretch.cpu = cpu;
	if (state & (SWITCH_DEAD | SWITCH_ZOMBIE))
		lives__end_thread(model, thread);
	else
		stop_running(model, thread, state);
}

static void take_cpu(struct sched *sched, struct thread_node *thread, u32 cpu, bool was_idle)
{
	bool *was_woken_early = thread_table_at(&sched->early_wakes, thread);
	struct stretch *stretch = &thread->thread.stretch;
	struct model *model = sched->source.model;

	if (stretch->state == STATE_BLOCKED && *was_woken_early) {
		/* Its wake-up overtook it on the way to sleep, so it has only waited for a CPU. */
		*stretch = (struct stretch){ &thread->thread,
					     STATE_RUNNABLE,
					     REASON_CPU_TAKEN,
					     stretch->start,
					     .first_cpu = stretch->first_cpu,
					     .switch_state = stretch->switch_state,
					     .context = WAKE_BY_UNKNOWN,
					     .sync = stretch->sync };
	} else if (stretch->reason == REASON_UNENDED) {
		stretch->reason = REASON_ASLEEP;
	}
	if (stretch->reason == REASON_CPU_TAKEN && was_idle &&
	    (stretch->first_cpu == NO_CPU || stretch->first_cpu == cpu))
		stretch->reason = REASON_CPU_IDLE;
	*was_woken_early = false;
	thread->thread.cpu = stretch->cpu = cpu;
	if (stretch->state != STATE_RUNNING)
		states__run(model, thread, model->now);
	thread->blocking_stack = NULL;
	thread->blocking_stack_id = 0;
}

/* Some kernels hide the switches of certain threads. When such a one left is not known. */
static void check_holder(struct sched *sched, u32 cpu, u32 found_tid, u32 next_tid)
{
	u32 *holder_tid = vec_at(&sched->holder_by_cpu, cpu);
	struct model *model = sched->source.model;
	struct thread_node *holder =
		*holder_tid == found_tid ? NULL : threads__by_tid(model, *holder_tid);

	if (holder && holder->thread.state == STATE_RUNNING && holder->thread.cpu == cpu)
		states__doubt(model, holder);
	*holder_tid = next_tid;
}

static void on_switch(struct sched *sched, const struct record_switch *record, u32 cpu)
{
	struct model *model = sched->source.model;
	struct thread_node *prev =
		lives__find_thread(model, record->prev_pid, record->head.tid, cpu);
	struct thread_node *next =
		lives__find_thread(model, record->next_pid, record->next_tid, cpu);

	if (record->next_tid)
		threads__set_comm(model, next, record->next_comm);
	check_holder(sched, cpu, record->head.tid, record->next_tid);
	/* The switch by which it left is missing. */
	if (next->thread.state == STATE_RUNNING && next != prev)
		states__doubt(model, next);
	leave_cpu(model, prev, record->prev_state, cpu);
	take_cpu(sched, next, cpu, !record->head.tid && model->summary.shows_idling);
	show(model,
	     &(struct sched_event){ .kind = SCHED_SWITCH,
				    .cpu = cpu,
				    .thread = &prev->thread,
				    .other = &next->thread,
				    .state = record->prev_state,
				    .prio = record->prev_prio - 1,
				    .other_prio = record->next_prio - 1 },
	     &model->summary.sched_events);
}

static void on_wake(struct sched *sched, const struct record_wake *record, u32 cpu)
{
	struct model *model = sched->source.model;
	struct thread_node *current = lives__find_thread(model, PID_UNKNOWN, record->head.tid, cpu);
	struct thread_node *woken = lives__find_thread(model, PID_UNKNOWN, record->woken_tid, cpu);
	const struct thread *waker = find_waker(model, record, &current->thread);
	struct stretch *stretch = &woken->thread.stretch;

	model->summary.shows_idling = true;
	if (stretch->state == STATE_RUNNING) {
		*thread_table_at(&sched->early_wakes, woken) = true;
	} else if (stretch->state != STATE_RUNNABLE) {
		stretch->cpu = record->woken_cpu;
		explain_wake(model, woken, record, &current->thread, waker);
		states__enter(model, woken, REASON_CPU_TAKEN, model->now);
	}
	show(model,
	     &(struct sched_event){ .kind = SCHED_WAKE,
				    .cpu = cpu,
				    .thread = &woken->thread,
				    .other = &current->thread,
				    .waker = waker,
				    .context = MIN(record->context, WAKE_BY_UNKNOWN),
				    .woken_cpu = record->woken_cpu,
				    .prio = record->woken_prio - 1 },
	     &model->summary.sched_events);
}

static struct thread_node *describe(struct model *model, const struct record_task *record, u32 cpu)
{
	struct thread_node *thread =
		record->head.kind == RECORD_FORK && record->head.tid
			? lives__new_thread(model, record->pid, record->head.tid)
			: lives__find_thread(model, record->pid, record->head.tid, cpu);
	struct process *process = &thread->process->process;

	if (!thread->thread.tid)
		return thread;
	process->is_target |= !!(record->flags & TASK_IS_TARGET);
	if (!process->parent_pid)
		process->parent_pid = record->parent_pid;
	threads__set_comm(model, thread, record->comm);
	return thread;
}

static void on_exec(struct sched *sched, struct thread_node *thread, u32 old_tid, u32 cpu)
{
	struct model *model = sched->source.model;

	/* A thread other than the leader has taken the leader's id. */
	if (old_tid && old_tid != thread->thread.tid) {
		lives__end_thread(model, lives__find_thread(model, PID_UNKNOWN, old_tid, cpu));
		take_cpu(sched, thread, cpu, false);
	}
	tasks__cut(model, thread, model->now);
	pairing__cut_all(model, thread->process, model->now);
	thread->process->image_since = model->now;
	thread->ended_at = thread->process->ended_at = 0;
	thread->position.sequence = 0;
	thread->has_own_name = thread->process->has_given_name = false;
	thread->thread.name = thread->thread.comm;
}

static void on_exit_of(struct model *model, struct thread_node *thread, bool is_last)
{
	tasks__cut(model, thread, model->now);
	thread->ended_at = model->now;
	if (is_last) {
		pairing__cut_all(model, thread->process, model->now);
		thread->process->ended_at = model->now;
	}
}

/* Returns whether that is news. */
static bool find_on_cpu(struct sched *sched, struct thread_node *thread, u32 cpu)
{
	struct model *model = sched->source.model;

	if (thread->thread.state == STATE_RUNNING || !states__are_known(model, thread))
		return false;
	if (cpu != NO_CPU)
		check_holder(sched, cpu, thread->thread.tid, thread->thread.tid);
	if (is_off_cpu(thread))
		states__doubt(model, thread);
	take_cpu(sched, thread, cpu, false);
	return true;
}

static void on_task(struct sched *sched, const struct record_task *record, u32 cpu)
{
	struct model *model = sched->source.model;
	struct thread_node *thread = describe(model, record, cpu);
	struct sched_event event = { .cpu = cpu, .thread = &thread->thread };
	u64 *counter = &model->summary.process_events;

	switch (record->head.kind) {
	case RECORD_FORK:
		event.kind = SCHED_FORK;
		event.other =
			&lives__find_thread(model, PID_UNKNOWN, record->other_tid, cpu)->thread;
		states__enter(model, thread, REASON_CPU_TAKEN, model->now)->waker = event.other;
		break;
	case RECORD_EXEC:
		event.kind = SCHED_EXEC;
		on_exec(sched, thread, record->other_tid, cpu);
		break;
	case RECORD_EXIT:
		event.kind = SCHED_EXIT;
		on_exit_of(model, thread, record->flags & TASK_IS_LAST);
		break;
	case RECORD_RENAME:
		event.kind = SCHED_RENAME;
		break;
	default:
		if (!find_on_cpu(sched, thread, cpu))
			return;
		event.kind = SCHED_ON_CPU;
		counter = NULL;
	}
	show(model, &event, counter);
}

static void on_loss(struct model *model, const struct record_loss *record, u32 cpu)
{
	s64 until = MAX(time_from_wire(record->until), model->now);

	if (record->what >= LOSS_KINDS)
		return;
	if (record->what == LOSS_SCHED)
		states__go_blind(model, until);
	points__show_loss(model, &(struct loss){ .what = record->what,
						 .start = model->now,
						 .end = until,
						 .cpu = cpu,
						 .count = record->count });
}

static void on_state(struct sched *sched, const struct record_state *record)
{
	struct model *model = sched->source.model;
	struct thread_node *thread =
		lives__find_thread(model, record->pid, record->head.tid, NO_CPU);
	u32 cpu = record->cpu < CHUNK_MAX_CPUS ? record->cpu : NO_CPU;

	if (thread->thread.state != STATE_UNKNOWN || record->state >= STATE_UNKNOWN ||
	    !states__are_known(model, thread))
		return;
	thread->thread.cpu = cpu;
	thread->blocking_stack = stacks__find(model, thread->thread.process, record->stack);
	if (record->state == STATE_RUNNING) {
		take_cpu(sched, thread, cpu, false);
		if (cpu != NO_CPU)
			show(model,
			     &(struct sched_event){
				     .kind = SCHED_ON_CPU, .cpu = cpu, .thread = &thread->thread },
			     NULL);
		return;
	}
	/* One that has been woken still has the state in which it went to sleep. */
	if (record->state == STATE_RUNNABLE &&
	    !(record->switch_state & (SWITCH_PREEMPTED | SWITCH_THROTTLED)))
		states__enter(model, thread, REASON_CPU_TAKEN, model->now)->switch_state =
			record->switch_state;
	else
		stop_running(model, thread, record->switch_state ?: SWITCH_SLEEPING);
	states__show_found(model, &thread->thread);
}

static void play(struct source *source, const struct record *record, u32 cpu)
{
	struct sched *sched = container_of(source, struct sched, source);
	struct model *model = source->model;

	switch (record->kind) {
	case RECORD_SWITCH:
		on_switch(sched, (const void *)record, cpu);
		break;
	case RECORD_WAKE:
		on_wake(sched, (const void *)record, cpu);
		break;
	case RECORD_EXISTS:
		describe(model, (const void *)record, NO_CPU);
		break;
	case RECORD_THREAD_NAME:
		threads__set_own_name(
			model, lives__find_thread(model, record__pid(record), record->tid, NO_CPU),
			(const void *)record);
		break;
	case RECORD_IDENTITY:
		if (!model->is_live)
			identity_table__define(model->identities, (const void *)record);
		break;
	case RECORD_LOSS:
		on_loss(model, (const void *)record, cpu);
		break;
	case RECORD_STATE:
		on_state(sched, (const void *)record);
		break;
	case RECORD_COVERAGE:
		states__add_coverage(model, (const void *)record);
		break;
	default:
		on_task(sched, (const void *)record, cpu);
	}
}

static void deinit(struct source *source)
{
	struct sched *sched = container_of(source, struct sched, source);

	vec_free(&sched->holder_by_cpu);
	vec_free(&sched->early_wakes);
}

const struct source_type sched_source = {
	.size = sizeof(struct sched),
	.kinds = KIND(SWITCH) | KIND(WAKE) | KIND(FORK) | KIND(EXEC) | KIND(EXIT) | KIND(RENAME) |
		 KIND(ON_CPU) | KIND(EXISTS) | KIND(THREAD_NAME) | KIND(IDENTITY) | KIND(LOSS) |
		 KIND(STATE) | KIND(COVERAGE),
	.deinit = deinit,
	.play = play,
};
