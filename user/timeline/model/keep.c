// SPDX-License-Identifier: BSD-3-Clause
/* Marks threads, processes and tracks for a sweep, with all that they point at. */
#include "timeline/model/nodes.h"

static void keep_span(const struct span *span)
{
	timeline__keep_label(span->label);
	timeline__keep_thread(span->thread);
	timeline__keep_process(&span_node_of(span)->process->process);
	timeline__keep_track(span->track);
	for (const struct argument *argument = span->arguments; argument; argument = argument->next)
		timeline__keep_name(argument->key);
}

static void keep_tasks(const struct task_stack *stack)
{
	for (const struct span_node *node = stack->top; node; node = node->next)
		keep_span(&node->span);
}

void timeline__keep_track(const struct track *track)
{
	if (!track)
		return;
	container_of(track, struct track_node, track)->is_kept = true;
	timeline__keep_name(track->name);
	timeline__keep_name(track->group);
	timeline__keep_process(track->process);
}

void timeline__keep_process(const struct process *process)
{
	struct process_node *node = process ? process_node_of(process) : NULL;

	if (!node || node->is_kept)
		return;
	node->is_kept = true;
	timeline__keep_name(process->name);
	for (const struct track_node *track = node->tracks; track; track = track->next)
		keep_tasks(&track->stack);
	for (const struct span_node *span = node->oldest_span; span; span = span->newer)
		keep_span(&span->span);
}

void timeline__keep_thread(const struct thread *thread)
{
	struct thread_node *node = thread ? thread_node_of(thread) : NULL;

	if (!node || node->is_kept)
		return;
	node->is_kept = true;
	timeline__keep_name(thread->comm);
	timeline__keep_name(thread->name);
	timeline__keep_name(thread->stretch.wait.name);
	timeline__keep_name(thread->stretch.wait.syscall);
	timeline__keep_name(thread->segment.wait.name);
	timeline__keep_name(node->syscall);
	timeline__keep_label(thread->stretch.sync);
	timeline__keep_process(thread->process);
	timeline__keep_label(node->position.last_label);
	timeline__keep_track(node->stack->track);
	keep_tasks(&node->own_stack);
	/* Following these could lead through every thread, and no live observer needs them. */
	node->thread.stretch.waker = node->thread.segment.waker = NULL;
}
