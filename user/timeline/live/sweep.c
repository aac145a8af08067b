// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/live/sweep.h"

#include "timeline/facts.h"
#include "timeline/model/links.h"
#include "timeline/model/lives.h"
#include "timeline/model/names.h"
#include "timeline/model/stacks.h"
#include "timeline/model/threads.h"
#include "timeline/sources/itt/itt.h"

/* A sweep is due after this long, or sooner once there are twice as many objects. */
#define SWEEP_PERIOD (10 * NS_PER_S)
#define SPARE_OBJECTS 1024

static bool is_bystander(const struct process_node *node)
{
	return !node->process.is_target && !node->process.itt_events;
}

/* With the targets' switches alone, no bystander's exit is recorded, and all would pile up. */
static s64 longest_silence(const struct model *model)
{
	return strcmp(model->summary.host.sched, "target") ? SILENCE_TIME : 2 * SWEEP_PERIOD;
}

static bool thread_is_gone(const struct model *model, const struct thread_node *node)
{
	s64 ended_at = node->ended_at ?: node->process->ended_at;

	if (!node->thread.tid)
		return false;
	/* Events after the end are those of a new thread, whose fork was lost. */
	if (ended_at && ended_at >= node->last_event_time)
		return model->now - ended_at > LINGER_TIME;
	return is_bystander(node->process) && !node->last_event_time &&
	       node->thread.state != STATE_RUNNING &&
	       model->now - node->seen_at > longest_silence(model);
}

/* The observer sees the end of whatever was left open because an exit was lost. */
static void end_what_is_gone(struct model *model)
{
	vec_for_each(thread, threads__all(model)) {
		s64 ended_at = (*thread)->ended_at;

		if (!thread_is_gone(model, *thread))
			continue;
		lives__end_thread(model, *thread);
		(*thread)->ended_at = ended_at ?: model->now - LINGER_TIME - 1;
	}
}

static void keep_what_lives(struct model *model)
{
	vec_for_each(thread, threads__all(model))
		if (!thread_is_gone(model, *thread) || (*thread)->own_stack.top)
			timeline__keep_thread(&(*thread)->thread);
	vec_for_each(process, threads__processes(model))
		if (!(*process)->ended_at && !is_bystander(*process))
			timeline__keep_process(&(*process)->process);
}

/* Spans can be open in a process that seems gone, if its id was reused and the fork was lost. */
static void keep_open_spans(struct model *model)
{
	vec_for_each(process, threads__processes(model)) {
		bool has_spans = (*process)->oldest_span;

		for (const struct track_node *track = (*process)->tracks; track;
		     track = track->next)
			has_spans |= track->stack.top != NULL;
		if (has_spans)
			timeline__keep_process(&(*process)->process);
	}
}

static size_t count_objects(const struct model *model)
{
	return names__count(model->names) + threads__all(model)->count +
	       threads__processes(model)->count;
}

void sweep_if_due(struct sweeps *sweeps, struct model *model, struct order *order,
		  struct sources *sources)
{
	if (model->now - sweeps->last_time < SWEEP_PERIOD &&
	    count_objects(model) < 2 * sweeps->survivors + SPARE_OBJECTS)
		return;
	end_what_is_gone(model);
	links__flush(model);
	vec_for_each(observer, &model->observers)
		if (observer->sweep)
			observer->sweep(observer->context);
	facts__keep(&model->summary);
	order__visit_playing(order, itt__keep_batch);
	keep_what_lives(model);
	keep_open_spans(model);
	sources__sweep(sources);
	threads__sweep(model);
	stacks__keep_names(model->stacks);
	names__sweep(model->names);
	*sweeps = (struct sweeps){ model->now, count_objects(model) };
}
