// SPDX-License-Identifier: BSD-3-Clause
/* Follows each thread's state through the kernel's records. */
#include "timeline/internal.h"

static bool has_known_states(const struct timeline *timeline, const struct thread_node *thread)
{
	if (!thread->thread.tid || timeline->now < timeline->blind_until)
		return false;
	if (unlikely(timeline->known_states == STATES_OF_COVERED))
		return coverage__has(&timeline->coverage, &thread->thread, timeline->now);
	return timeline->known_states == STATES_OF_ALL ||
	       (timeline->known_states == STATES_OF_TARGETS && thread->process->process.is_target);
}

/* `ending` holds what the caller knows of the stretch that ends: its CPU, and its waker. */
static void change_state(struct timeline *timeline, struct thread_node *thread,
			 enum thread_state state, struct state_span ending)
{
	struct state_log *log = &thread->states;

	if (!has_known_states(timeline, thread))
		state = STATE_UNKNOWN;
	if (state == thread->thread.state)
		return;
	ending.thread = &thread->thread;
	ending.state = thread->thread.state;
	ending.start = MAX(log->since, timeline->range_start);
	ending.end = MAX(timeline->now, log->since);
	ending.switch_state = log->switch_state;
	if (ending.state == STATE_BLOCKED)
		ending.stack = thread->blocking_stack;
	if (timeline->observer.state && timeline->is_in_range && ending.end >= ending.start)
		timeline->observer.state(timeline->observer.context, &ending);
	state_log__close(log, ending.state, ending.end,
			 thread->process->process.is_target || thread->last_event_time);
	thread->thread.state = state;
}

static void enter_state(struct timeline *timeline, struct thread_node *thread,
			enum thread_state state)
{
	change_state(timeline, thread, state,
		     (struct state_span){ .cpu = thread->thread.cpu, .context = WAKE_BY_UNKNOWN });
}

static void show(struct timeline *timeline, struct sched_event *event, u64 *counter)
{
	if (!timeline->is_in_range)
		return;
	if (counter)
		++*counter;
	event->time = timeline->now;
	if (timeline->observer.sched)
		timeline->observer.sched(timeline->observer.context, event);
}

void timeline__end_thread(struct timeline *timeline, struct thread_node *thread, s64 time)
{
	timeline->now = MAX(timeline->now, time);
	timeline__cut_tasks(timeline, thread, time);
	enter_state(timeline, thread, STATE_UNKNOWN);
	state_log__forget(&thread->states);
	thread->ended_at = timeline->now;
}

static void leave_cpu(struct timeline *timeline, struct thread_node *thread, u32 state, u32 cpu)
{
	thread->thread.cpu = cpu;
	if (state & (SWITCH_DEAD | SWITCH_ZOMBIE))
		timeline__end_thread(timeline, thread, timeline->now);
	else if (state == SWITCH_RUNNABLE || state & (SWITCH_PREEMPTED | SWITCH_THROTTLED))
		enter_state(timeline, thread, STATE_RUNNABLE);
	else
		enter_state(timeline, thread, STATE_BLOCKED);
	thread->states.switch_state = state;
}

static void take_cpu(struct timeline *timeline, struct thread_node *thread, u32 cpu)
{
	/* Its wake-up overtook it on the way to sleep, so it has only been waiting for a CPU. */
	if (thread->thread.state == STATE_BLOCKED && thread->states.was_woken_early &&
	    thread->last_event_time <= thread->states.since)
		thread->thread.state = STATE_RUNNABLE;
	thread->states.was_woken_early = false;
	thread->thread.cpu = cpu;
	enter_state(timeline, thread, STATE_RUNNING);
	thread->blocking_stack = NULL;
	thread->blocking_stack_id = 0;
}

/* Some kernels hide the switches of certain threads. When such a one left is not known. */
static void check_holder(struct timeline *timeline, u32 cpu, u32 prev_tid, u32 next_tid)
{
	u32 *holder_tid = vec_at(&timeline->threads.holder_by_cpu, cpu);
	struct thread_node *holder =
		*holder_tid == prev_tid ? NULL
					: map__get(&timeline->threads.threads_by_id, *holder_tid);

	if (holder && holder->thread.state == STATE_RUNNING && holder->thread.cpu == cpu) {
		timeline->summary.unseen_switches += timeline->is_in_range;
		enter_state(timeline, holder, STATE_UNKNOWN);
	}
	*holder_tid = next_tid;
}

static void on_switch(struct timeline *timeline, const struct record_switch *record, u32 cpu)
{
	struct thread_node *prev =
		timeline__find_thread(timeline, record->prev_pid, record->head.tid, cpu);
	struct thread_node *next =
		timeline__find_thread(timeline, record->next_pid, record->next_tid, cpu);

	if (record->next_tid)
		timeline__set_comm(timeline, next, record->next_comm);
	check_holder(timeline, cpu, record->head.tid, record->next_tid);
	leave_cpu(timeline, prev, record->prev_state, cpu);
	take_cpu(timeline, next, cpu);
	show(timeline,
	     &(struct sched_event){ .kind = SCHED_SWITCH,
				    .cpu = cpu,
				    .thread = &prev->thread,
				    .other = &next->thread,
				    .state = record->prev_state,
				    .prio = record->prev_prio - 1,
				    .other_prio = record->next_prio - 1 },
	     &timeline->summary.sched_events);
}

static void on_wake(struct timeline *timeline, const struct record_wake *record, u32 cpu)
{
	struct thread_node *current =
		timeline__find_thread(timeline, PID_UNKNOWN, record->head.tid, cpu);
	struct thread_node *woken =
		timeline__find_thread(timeline, PID_UNKNOWN, record->woken_tid, cpu);
	enum wake_context context = MIN(record->context, WAKE_BY_UNKNOWN);
	bool is_by_thread =
		current->thread.tid && (context == WAKE_BY_THREAD || context == WAKE_BY_UNKNOWN);

	if (woken->thread.state == STATE_RUNNING)
		woken->states.was_woken_early = true;
	else
		change_state(
			timeline, woken, STATE_RUNNABLE,
			(struct state_span){ .cpu = record->woken_cpu,
					     .context = context,
					     .waker = is_by_thread ? &current->thread : NULL });
	show(timeline,
	     &(struct sched_event){ .kind = SCHED_WAKE,
				    .cpu = cpu,
				    .thread = &woken->thread,
				    .other = &current->thread,
				    .context = context,
				    .woken_cpu = record->woken_cpu,
				    .prio = record->woken_prio - 1 },
	     &timeline->summary.sched_events);
}

static void describe(struct timeline *timeline, struct thread_node *thread,
		     const struct record_task *record)
{
	if (!thread->thread.tid)
		return;
	thread->process->process.is_target |= !!(record->flags & TASK_IS_TARGET);
	if (!thread->process->process.parent_pid)
		thread->process->process.parent_pid = record->parent_pid;
	timeline__set_comm(timeline, thread, record->comm);
}

void timeline__describe_thread(struct timeline *timeline, const struct record_task *record)
{
	describe(timeline, timeline__find_thread(timeline, record->pid, record->head.tid, NO_CPU),
		 record);
}

static void on_exec(struct timeline *timeline, struct thread_node *thread, u32 old_tid, u32 cpu)
{
	/* A thread other than the leader has taken the leader's id. */
	if (old_tid && old_tid != thread->thread.tid) {
		timeline__end_thread(timeline,
				     timeline__find_thread(timeline, PID_UNKNOWN, old_tid, cpu),
				     timeline->now);
		take_cpu(timeline, thread, cpu);
	}
	timeline__cut_tasks(timeline, thread, timeline->now);
	timeline__cut_spans(timeline, thread->process, timeline->now);
	thread->process->image_since = timeline->now;
	thread->ended_at = thread->process->ended_at = 0;
	thread->next_sequence = 0;
	thread->has_own_name = false;
	thread->thread.name = thread->thread.comm;
}

static void on_task(struct timeline *timeline, const struct record_task *record, u32 cpu)
{
	u64 *counter = &timeline->summary.process_events;
	struct sched_event event = { .cpu = cpu };
	struct thread_node *thread;

	if (record->head.kind == RECORD_FORK && record->head.tid)
		thread = timeline__new_thread(timeline, record->pid, record->head.tid);
	else
		thread = timeline__find_thread(timeline, record->pid, record->head.tid, cpu);
	describe(timeline, thread, record);
	event.thread = &thread->thread;
	switch (record->head.kind) {
	case RECORD_FORK:
		event.kind = SCHED_FORK;
		event.other = &timeline__find_thread(timeline, PID_UNKNOWN, record->other_tid, cpu)
				       ->thread;
		enter_state(timeline, thread, STATE_RUNNABLE);
		break;
	case RECORD_EXEC:
		event.kind = SCHED_EXEC;
		on_exec(timeline, thread, record->other_tid, cpu);
		break;
	case RECORD_EXIT:
		event.kind = SCHED_EXIT;
		timeline__cut_tasks(timeline, thread, timeline->now);
		thread->ended_at = timeline->now;
		if (record->flags & TASK_IS_LAST) {
			timeline__cut_spans(timeline, thread->process, timeline->now);
			thread->process->ended_at = timeline->now;
		}
		break;
	case RECORD_RENAME:
		event.kind = SCHED_RENAME;
		break;
	default:
		if (thread->thread.state == STATE_RUNNING || !has_known_states(timeline, thread))
			return;
		event.kind = SCHED_ON_CPU;
		counter = NULL;
		take_cpu(timeline, thread, cpu);
	}
	show(timeline, &event, counter);
}

void timeline__add_loss(struct timeline *timeline, const struct loss *loss)
{
	/* A loss that reaches into the range may have taken events from it. */
	if (!timeline->is_in_range && loss->end < timeline->range_start)
		return;
	timeline->summary.lost[loss->what] += loss->count;
	if (timeline->observer.loss && timeline->is_in_range)
		timeline->observer.loss(timeline->observer.context, loss);
}

static void on_loss(struct timeline *timeline, const struct record_loss *record, u32 cpu)
{
	s64 until = MAX(time_from_wire(record->until), timeline->now);

	if (record->what >= LOSS_KINDS)
		return;
	/* The missing events may have concerned any thread, even one on another CPU. */
	if (record->what == LOSS_SCHED) {
		if (timeline->now >= timeline->blind_until) {
			timeline->budget.steps += timeline->threads.threads.count;
			vec_for_each(thread, &timeline->threads.threads)
				enter_state(timeline, *thread, STATE_UNKNOWN);
		}
		timeline->blind_until = MAX(timeline->blind_until, until);
	}
	timeline__add_loss(timeline, &(struct loss){ .what = record->what,
						     .start = timeline->now,
						     .end = until,
						     .cpu = cpu,
						     .count = record->count });
}

static void on_coverage(struct timeline *timeline, const struct record_coverage *record)
{
	coverage__add(&timeline->coverage, record);
	if (record->until > record->head.time)
		return;
	timeline->budget.steps += timeline->threads.threads.count;
	vec_for_each(thread, &timeline->threads.threads)
		if ((*thread)->thread.state != STATE_UNKNOWN &&
		    !has_known_states(timeline, *thread))
			enter_state(timeline, *thread, STATE_UNKNOWN);
}

static void on_state(struct timeline *timeline, const struct record_state *record)
{
	struct thread_node *thread =
		timeline__find_thread(timeline, record->pid, record->head.tid, NO_CPU);
	u32 cpu = record->cpu < CHUNK_MAX_CPUS ? record->cpu : NO_CPU;

	if (thread->thread.state != STATE_UNKNOWN || record->state >= STATE_UNKNOWN ||
	    !has_known_states(timeline, thread))
		return;
	thread->thread.cpu = cpu;
	enter_state(timeline, thread, record->state);
	thread->states.switch_state = record->switch_state;
	thread->blocking_stack =
		timeline__find_stack(timeline, thread->thread.process, record->stack);
	if (record->state == STATE_RUNNING && cpu != NO_CPU)
		show(timeline,
		     &(struct sched_event){
			     .kind = SCHED_ON_CPU, .cpu = cpu, .thread = &thread->thread },
		     NULL);
}

static size_t least_size_of(u32 kind)
{
	switch (kind) {
	case RECORD_BATCH:
		return sizeof(struct record_batch);
	case RECORD_THREAD_NAME:
		return sizeof(struct record_thread_name);
	case RECORD_SWITCH:
		return sizeof(struct record_switch);
	case RECORD_WAKE:
		return sizeof(struct record_wake);
	case RECORD_FORK ... RECORD_EXISTS:
		return sizeof(struct record_task);
	case RECORD_LOSS:
		return sizeof(struct record_loss);
	case RECORD_OPEN_SPAN:
		return sizeof(struct record_open_span);
	case RECORD_POSITION:
		return sizeof(struct record_position);
	case RECORD_STATE:
		return sizeof(struct record_state);
	case RECORD_COVERAGE:
		return sizeof(struct record_coverage);
	case RECORD_SAMPLE:
	case RECORD_BLOCKING:
		return sizeof(struct record_at_stack);
	case RECORD_TRACEPOINT:
		return sizeof(struct record_tracepoint);
	case RECORD_TRACEPOINT_TEXT:
		return sizeof(struct record_tracepoint_text);
	default:
		return sizeof(struct record);
	}
}

void timeline__play_record(struct timeline *timeline, const struct record *record, u32 cpu)
{
	bool needs_cpu = record->kind == RECORD_SWITCH || record->kind == RECORD_WAKE;

	if (record__size(record) < least_size_of(record->kind) || (needs_cpu && cpu == NO_CPU)) {
		timeline->summary.anomalies[ANOMALY_MALFORMED]++;
		return;
	}
	timeline->now = MAX(timeline->now, time_from_wire(record->time));
	switch (record->kind) {
	case RECORD_THREAD_NAME:
		timeline__set_own_name(timeline, (const void *)record);
		break;
	case RECORD_SWITCH:
		on_switch(timeline, (const void *)record, cpu);
		break;
	case RECORD_WAKE:
		on_wake(timeline, (const void *)record, cpu);
		break;
	case RECORD_FORK ... RECORD_ON_CPU:
		on_task(timeline, (const void *)record, cpu);
		break;
	case RECORD_EXISTS:
		timeline__describe_thread(timeline, (const void *)record);
		break;
	case RECORD_CALL:
		timeline__play_call(timeline, record);
		break;
	case RECORD_TRACEPOINT:
		timeline__play_tracepoint(timeline, (const void *)record, cpu);
		break;
	case RECORD_TRACEPOINT_TEXT:
		timeline__play_tracepoint_text(timeline, (const void *)record, cpu);
		break;
	case RECORD_LOSS:
		on_loss(timeline, (const void *)record, cpu);
		break;
	case RECORD_OPEN_SPAN:
		timeline__play_open_span(timeline, (const void *)record);
		break;
	case RECORD_POSITION:
		timeline__play_position(timeline, (const void *)record);
		break;
	case RECORD_STATE:
		on_state(timeline, (const void *)record);
		break;
	case RECORD_COVERAGE:
		on_coverage(timeline, (const void *)record);
		break;
	case RECORD_SAMPLE:
	case RECORD_BLOCKING:
		timeline__play_stack(timeline, (const void *)record, cpu);
		break;
	default:
		break;
	}
}
