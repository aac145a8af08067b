// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/internal.h"

/* A sweep is due after this long, or sooner once there are twice as many objects. */
#define SWEEP_PERIOD (10 * NS_PER_S)
#define SPARE_OBJECTS 1024
/* Records of a thread still come for a moment after its exit. */
#define LINGER_TIME NS_PER_S
/* An exit can be lost. What is no target's and has been silent this long is taken for gone. */
#define SILENCE_TIME (600 * NS_PER_S)

void timeline__keep_name(const char *name)
{
	if (name)
		container_of(name, struct text_node, text)->is_kept = true;
}

void timeline__keep_label(const struct label *label)
{
	if (!label)
		return;
	container_of(label, struct label_node, label)->is_kept = true;
	timeline__keep_name(label->domain);
	timeline__keep_name(label->name);
}

static void keep_span(const struct span *span)
{
	timeline__keep_label(span->label);
	timeline__keep_thread(span->thread);
	timeline__keep_process(&container_of(span, struct span_node, span)->process->process);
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
	struct process_node *node =
		process ? container_of(process, struct process_node, process) : NULL;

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
	struct thread_node *node = thread ? container_of(thread, struct thread_node, thread) : NULL;

	if (!node || node->is_kept)
		return;
	node->is_kept = true;
	timeline__keep_name(thread->comm);
	timeline__keep_name(thread->name);
	timeline__keep_process(thread->process);
	timeline__keep_label(node->last_label);
	timeline__keep_track(node->stack->track);
	keep_tasks(&node->own_stack);
}

static bool is_bystander(const struct process_node *node)
{
	return !node->process.is_target && !node->process.itt_events;
}

static bool thread_is_gone(const struct timeline *timeline, const struct thread_node *node)
{
	s64 ended_at = node->ended_at ?: node->process->ended_at;

	if (!node->thread.tid)
		return false;
	/* Events after the end are those of a new thread, whose fork was lost. */
	if (ended_at && ended_at >= node->last_event_time)
		return timeline->now - ended_at > LINGER_TIME;
	return is_bystander(node->process) && !node->last_event_time &&
	       node->thread.state != STATE_RUNNING &&
	       timeline->now - node->states.since > SILENCE_TIME;
}

/* The observer sees the end of whatever was left open because an exit was lost. */
static void end_what_is_gone(struct timeline *timeline)
{
	vec_for_each(thread, &timeline->threads.threads) {
		s64 ended_at = (*thread)->ended_at;

		if (!thread_is_gone(timeline, *thread))
			continue;
		timeline__end_thread(timeline, *thread, timeline->now);
		(*thread)->ended_at = ended_at ?: timeline->now - LINGER_TIME - 1;
	}
}

static void keep_hosts(const struct trace_summary *summary)
{
	const struct host *host = &summary->host;
	const char *names[] = { host->name,	host->kernel,  host->machine,
				host->recorder, host->command, host->sched,
				host->features, host->trigger, host->trigger_task.name };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		timeline__keep_name(names[i]);
	for (u32 i = 0; i < summary->host_count; i++)
		timeline__keep_name(summary->hosts[i].name);
}

static void keep_what_lives(struct timeline *timeline)
{
	timeline__keep_name(timeline->names.empty);
	keep_hosts(&timeline->summary);
	merge__keep(&timeline->merge);
	vec_for_each(thread, &timeline->threads.threads)
		if (!thread_is_gone(timeline, *thread) || (*thread)->own_stack.top)
			timeline__keep_thread(&(*thread)->thread);
	vec_for_each(process, &timeline->threads.processes)
		if (!(*process)->ended_at && !is_bystander(*process))
			timeline__keep_process(&(*process)->process);
}

/* Spans can be open in a process that seems gone, if its id was reused and the fork was lost. */
static void keep_open_spans(struct timeline *timeline)
{
	vec_for_each(process, &timeline->threads.processes) {
		bool has_spans = (*process)->oldest_span;

		for (const struct track_node *track = (*process)->tracks; track;
		     track = track->next)
			has_spans |= track->stack.top != NULL;
		if (has_spans)
			timeline__keep_process(&(*process)->process);
	}
}

/* Names are fed ahead of the events that are played, and so before their process is born. */
static bool image_is_gone(const struct timeline *timeline, u32 pid, const struct image *image)
{
	const struct process_node *process = map__get(&timeline->threads.processes_by_id, pid);
	s64 silence = timeline->now - image->last_used;

	if (image->is_kept || silence <= LINGER_TIME)
		return false;
	if (!process)
		return silence > SILENCE_TIME;
	return !process->is_kept || image->last_used < process->image_since;
}

static bool sweep_image(struct timeline *timeline, const struct map_entry *entry)
{
	struct image *image = entry->value;
	bool is_gone = image_is_gone(timeline, entry->key >> 32, image);

	timeline__refund(timeline, image, is_gone);
	if (is_gone) {
		image__free(image);
		return false;
	}
	image->is_kept = false;
	image__keep_names(image);
	map_for_each(known, &image->definitions) {
		struct definition *definition = known->value;
		const struct track *track = definition->track ? &definition->track->track : NULL;

		if (track && container_of(track->process, struct process_node, process)->is_kept)
			timeline__keep_track(track);
		else
			definition->track = NULL;
	}
	return true;
}

static bool sweep_label(struct timeline *timeline, const struct map_entry *entry)
{
	struct label_node *node = entry->value;

	if (!node->is_kept) {
		indexes__give_back(&timeline->names.label_indexes, node->label.index);
		free(node);
		return false;
	}
	node->is_kept = false;
	node->stand_in = NULL;
	return true;
}

static bool sweep_text(struct timeline *timeline, const struct map_entry *entry)
{
	struct text_node *node = entry->value;

	if (!node->is_kept) {
		free(node);
		return false;
	}
	node->is_kept = false;
	return true;
}

/* `sweep` frees a value, or returns true to keep it. */
static void sweep_map(struct timeline *timeline, struct map *map,
		      bool (*sweep)(struct timeline *timeline, const struct map_entry *entry))
{
	VEC(u64) freed = {};

	map_for_each(entry, map)
		if (!sweep(timeline, entry))
			vec_push(&freed, entry->key);
	vec_for_each(key, &freed)
		map__remove(map, *key);
	vec_free(&freed);
}

/* The id may have gone to a newer one. */
static void forget_id(struct map *by_id, u32 id, const void *node)
{
	if (map__get(by_id, id) == node)
		map__remove(by_id, id);
}

static void sweep_threads(struct threads *threads)
{
	size_t kept = 0;

	vec_for_each(item, &threads->threads) {
		struct thread_node *node = *item;

		if (node->is_kept) {
			node->is_kept = false;
			threads->threads.items[kept++] = node;
			continue;
		}
		forget_id(&threads->threads_by_id, node->thread.tid, node);
		indexes__give_back(&threads->thread_indexes, node->thread.index);
		state_log__forget(&node->states);
		free(node);
	}
	threads->threads.count = kept;
}

static void sweep_tracks(struct threads *threads, struct track_node **link)
{
	while (*link) {
		struct track_node *node = *link;

		if (node->is_kept) {
			node->is_kept = false;
			link = &node->next;
			continue;
		}
		*link = node->next;
		indexes__give_back(&threads->track_indexes, node->track.index);
		free(node);
	}
}

static void sweep_processes(struct timeline *timeline)
{
	struct threads *threads = &timeline->threads;
	size_t kept = 0;

	vec_for_each(item, &threads->processes) {
		struct process_node *node = *item;

		sweep_tracks(threads, &node->tracks);
		if (node->is_kept) {
			node->is_kept = false;
			threads->processes.items[kept++] = node;
			continue;
		}
		stacks__forget_process(&timeline->stacks, &node->process);
		forget_id(&threads->processes_by_id, node->process.pid, node);
		indexes__give_back(&threads->process_indexes, node->process.index);
		free(node);
	}
	threads->processes.count = kept;
}

static size_t count_objects(const struct timeline *timeline)
{
	const struct threads *threads = &timeline->threads;
	const struct names *names = &timeline->names;

	return names->texts.count + names->labels.count + names->images.count +
	       threads->threads.count + threads->processes.count;
}

void timeline__sweep_if_due(struct timeline *timeline)
{
	struct sweeps *sweeps = &timeline->sweeps;
	struct names *names = &timeline->names;

	if (timeline->now - sweeps->last_time < SWEEP_PERIOD &&
	    count_objects(timeline) < 2 * sweeps->survivors + SPARE_OBJECTS)
		return;
	end_what_is_gone(timeline);
	if (timeline->observer.sweep)
		timeline->observer.sweep(timeline->observer.context);
	keep_what_lives(timeline);
	keep_open_spans(timeline);
	sweep_map(timeline, &names->images, sweep_image);
	sweep_threads(&timeline->threads);
	sweep_processes(timeline);
	stacks__keep_names(&timeline->stacks);
	sweep_map(timeline, &names->labels, sweep_label);
	sweep_map(timeline, &names->texts, sweep_text);
	memset(names->cache, 0, sizeof(names->cache));
	*sweeps = (struct sweeps){ timeline->now, count_objects(timeline) };
}
