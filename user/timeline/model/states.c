// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/states.h"

#include "timeline/model/coverage.h"
#include "timeline/model/threads.h"
#include "timeline/model/totals.h"

/* In a merged trace, a thread's events and its switches may have been timed by two clocks. */
#define MERGED_SLACK (100 * NS_PER_US)

struct states {
	enum {
		STATES_OF_ALL,
		STATES_OF_TARGETS,
		STATES_OF_NONE,
		STATES_OF_COVERED,
	} known;
	s64 blind_until;
	s64 slack;
	struct coverage coverage;
};

struct states *states__new(void)
{
	return xcalloc(1, sizeof(struct states));
}

void states__free(struct states *states)
{
	coverage__deinit(&states->coverage);
	free(states);
}

void states__read_host(struct model *model)
{
	const struct host *host = &model->summary.host;
	struct states *states = model->states;

	if (host->is_merged)
		states->known = STATES_OF_COVERED;
	else if (!strcmp(host->sched, "none"))
		states->known = STATES_OF_NONE;
	else if (!strcmp(host->sched, "target"))
		states->known = STATES_OF_TARGETS;
	states->slack = host->is_merged ? MERGED_SLACK : 0;
}

bool states__are_known(const struct model *model, const struct thread_node *thread)
{
	const struct states *states = model->states;

	if (!thread->thread.tid || model->now < states->blind_until)
		return false;
	if (unlikely(states->known == STATES_OF_COVERED))
		return coverage__has(&states->coverage, &thread->thread, model->now);
	return states->known == STATES_OF_ALL ||
	       (states->known == STATES_OF_TARGETS && thread->process->process.is_target);
}

static void forget_stretch(struct model *model, struct thread *thread)
{
	model->summary.unseen_switches += model->is_in_range;
	thread->stretch = (struct stretch){ thread,
					    STATE_UNKNOWN,
					    REASON_UNKNOWN,
					    thread->stretch.start,
					    .cpu = thread->cpu,
					    .context = WAKE_BY_UNKNOWN,
					    .sync = thread->stretch.sync };
	thread->state = STATE_UNKNOWN;
}

static void end_stretch(struct model *model, struct thread_node *thread, s64 time)
{
	struct stretch *stretch = &thread->thread.stretch;

	if (unlikely(thread->first_sign) && time - thread->first_sign > model->states->slack)
		forget_stretch(model, &thread->thread);
	thread->first_sign = 0;
	stretch->end = time;
	totals__add_stretch(thread);
	notify(&model->taps, stretch, stretch);
	if (model->is_in_range)
		notify(&model->observers, stretch, stretch);
}

struct stretch *states__enter(struct model *model, struct thread_node *node, enum reason reason,
			      s64 time)
{
	struct thread *thread = &node->thread;
	struct stretch *stretch = &thread->stretch;

	if (!states__are_known(model, node))
		reason = REASON_UNKNOWN;
	if (reason == REASON_UNKNOWN && thread->state == STATE_UNKNOWN)
		return stretch;
	time = MAX(time, stretch->start);
	end_stretch(model, node, time);
	thread->state = reason__state(reason);
	*stretch = (struct stretch){ thread,
				     thread->state,
				     reason,
				     time,
				     .cpu = thread->cpu,
				     .first_cpu = NO_CPU,
				     .switch_state = stretch->switch_state,
				     .context = WAKE_BY_UNKNOWN,
				     .sync = stretch->sync };
	return stretch;
}

void states__run(struct model *model, struct thread_node *thread, s64 time)
{
	struct stretch *stretch = states__enter(
		model, thread, thread->is_spinning ? REASON_SPIN : thread->activity, time);

	stretch->wait.syscall = stretch->reason == REASON_SYSCALL ? thread->syscall : NULL;
}

void states__doubt(struct model *model, struct thread_node *thread)
{
	/* It did run up to its last event. */
	if (thread->thread.state == STATE_RUNNING &&
	    thread->last_event_time > thread->thread.stretch.start)
		states__enter(model, thread, thread->thread.stretch.reason,
			      thread->last_event_time);
	thread->first_sign = 0;
	forget_stretch(model, &thread->thread);
}

void states__contradict(struct model *model, struct thread_node *thread, s64 time)
{
	s64 slack = model->states->slack;

	/* A thread can lose its CPU between reading the clock and publishing. */
	if (time <= thread->thread.stretch.start + slack)
		return;
	thread->first_sign = thread->first_sign ?: time;
	/* The switch that gives it the CPU may be the very next thing. */
	if (time - thread->first_sign > slack || model->next_due - time > slack)
		states__doubt(model, thread);
}

void states__set_sync(struct model *model, struct thread_node *thread, const struct label *wait,
		      bool is_held)
{
	struct stretch *stretch = &thread->thread.stretch;

	thread->is_spinning = is_held;
	if (stretch->state == STATE_RUNNING && (is_held || stretch->reason == REASON_SPIN))
		states__run(model, thread, thread->last_event_time);
	stretch->sync = wait;
}

void states__go_blind(struct model *model, s64 until)
{
	struct states *states = model->states;

	if (model->now >= states->blind_until) {
		model->budget.steps += threads__all(model)->count;
		vec_for_each(thread, threads__all(model))
			states__enter(model, *thread, REASON_UNKNOWN, model->now);
	}
	states->blind_until = MAX(states->blind_until, until);
}

void states__add_coverage(struct model *model, const struct record_coverage *record)
{
	struct coverage *coverage = &model->states->coverage;
	size_t before = coverage->threads.count + coverage->processes.count;

	coverage__add(coverage, record);
	model->budget.thread_bytes +=
		(coverage->threads.count + coverage->processes.count - before) * HELD_COST;
	if (record->until > record->head.time)
		return;
	model->budget.steps += threads__all(model)->count;
	vec_for_each(thread, threads__all(model))
		if (!states__are_known(model, *thread))
			states__enter(model, *thread, REASON_UNKNOWN, model->now);
}

void states__show_found(struct model *model, const struct thread *thread)
{
	struct sched_event event = { SCHED_OFF_CPU, model->now, thread->cpu, thread,
				     .state = thread->stretch.switch_state };

	if (!model->is_in_range || thread->state == STATE_UNKNOWN)
		return;
	if (thread->state == STATE_RUNNING)
		event.kind = SCHED_ON_CPU;
	/* One that has been woken still has the state in which it went to sleep. */
	if (thread->state != STATE_BLOCKED)
		event.state &= SWITCH_PREEMPTED;
	if (event.kind == SCHED_OFF_CPU || event.cpu != NO_CPU)
		notify(&model->observers, sched, &event);
}

void states__begin_range(struct model *model)
{
	vec_for_each(node, threads__all(model)) {
		struct thread *thread = &(*node)->thread;

		thread->stretch.end = MAX(model->range_start, thread->stretch.start);
		totals__add_stretch(*node);
		thread->stretch.start = thread->stretch.end;
		states__show_found(model, thread);
	}
}
