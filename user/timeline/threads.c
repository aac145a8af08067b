// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/internal.h"

#define IDLE_NAME "swapper"

void threads__deinit(struct threads *threads)
{
	vec_for_each(thread, &threads->threads) {
		state_log__forget(&(*thread)->states);
		free(*thread);
	}
	vec_for_each(process, &threads->processes) {
		while ((*process)->tracks) {
			struct track_node *track = (*process)->tracks;

			(*process)->tracks = track->next;
			free(track);
		}
		free(*process);
	}
	vec_free(&threads->threads);
	vec_free(&threads->processes);
	vec_free(&threads->idle_by_cpu);
	vec_free(&threads->holder_by_cpu);
	vec_free(&threads->thread_indexes.free);
	vec_free(&threads->process_indexes.free);
	vec_free(&threads->track_indexes.free);
	map__free(&threads->threads_by_id);
	map__free(&threads->processes_by_id);
}

static bool is_selected(const struct filter *filter, u32 pid)
{
	for (size_t i = 0; i < filter->pid_count; i++)
		if (filter->pids[i] == pid)
			return true;
	return !filter->pid_count;
}

static struct process_node *new_process(struct timeline *timeline, u32 pid)
{
	struct process_node *node = xcalloc(1, sizeof(*node)), *old;
	struct threads *threads = &timeline->threads;

	node->process.pid = pid;
	node->process.index = indexes__take(&threads->process_indexes);
	node->process.name = timeline->names.empty;
	node->is_selected = is_selected(&timeline->filter, pid);
	vec_push(&threads->processes, node);
	old = map__put(&threads->processes_by_id, pid, node);
	if (old) {
		timeline__cut_spans(timeline, old, timeline->now);
		old->ended_at = old->ended_at ?: timeline->now;
	}
	return node;
}

static void join_process(struct timeline *timeline, struct thread_node *node, u32 pid)
{
	node->process =
		map__get(&timeline->threads.processes_by_id, pid) ?: new_process(timeline, pid);
	node->thread.process = &node->process->process;
}

static struct thread_node *make_thread(struct timeline *timeline, u32 pid, u32 tid)
{
	struct thread_node *node = xcalloc(1, sizeof(*node)), *old;
	struct threads *threads = &timeline->threads;

	node->thread = (struct thread){ .tid = tid,
					.index = indexes__take(&threads->thread_indexes),
					.comm = timeline->names.empty,
					.name = timeline->names.empty,
					.state = STATE_UNKNOWN,
					.cpu = NO_CPU };
	node->stack = &node->own_stack;
	node->states.since = timeline->now;
	join_process(timeline, node, pid);
	vec_push(&threads->threads, node);
	old = tid ? map__put(&threads->threads_by_id, tid, node) : NULL;
	if (old)
		timeline__end_thread(timeline, old, timeline->now);
	return node;
}

static struct thread_node *find_idle_thread(struct timeline *timeline, u32 cpu)
{
	struct thread_node **idle = vec_at(&timeline->threads.idle_by_cpu, cpu == NO_CPU ? 0 : cpu);

	if (!*idle) {
		*idle = make_thread(timeline, 0, 0);
		(*idle)->thread.cpu = cpu;
		timeline__set_comm(timeline, *idle, IDLE_NAME);
	}
	return *idle;
}

struct thread_node *timeline__find_thread(struct timeline *timeline, u32 pid, u32 tid, u32 cpu)
{
	struct thread_node *node;

	if (!tid)
		return find_idle_thread(timeline, cpu);
	node = map__get(&timeline->threads.threads_by_id, tid);
	if (node && pid != PID_UNKNOWN && node->process->process.pid == PID_UNKNOWN)
		join_process(timeline, node, pid);
	if (node && (pid == PID_UNKNOWN || pid == node->process->process.pid))
		return node;
	return make_thread(timeline, pid, tid);
}

struct thread_node *timeline__new_thread(struct timeline *timeline, u32 pid, u32 tid)
{
	if (pid == tid && pid) {
		struct process_node *process = new_process(timeline, pid);

		process->forked_at = process->image_since = timeline->now;
	}
	return make_thread(timeline, pid, tid);
}

void timeline__set_comm(struct timeline *timeline, struct thread_node *node, const char *comm)
{
	struct process *process = &node->process->process;
	struct thread *thread = &node->thread;

	if (strncmp(thread->comm, comm, COMM_SIZE) != 0)
		thread->comm = names__text(&timeline->names, comm, COMM_SIZE);
	if (!node->has_own_name)
		thread->name = thread->comm;
	if (thread->tid == process->pid || (process->pid && !*process->name))
		process->name = timeline__name_on_host(timeline, thread->comm, process->pid);
}

void timeline__set_own_name(struct timeline *timeline, const struct record_thread_name *record)
{
	struct thread_node *node =
		timeline__find_thread(timeline, record->pid, record->head.tid, NO_CPU);
	const char *before = node->thread.name;

	node->has_own_name = record->name[0];
	node->thread.name = node->has_own_name ? names__text(&timeline->names, record->name,
							     sizeof(record->name) - 1)
					       : node->thread.comm;
	if (record->name[sizeof(record->name) - 1] && node->thread.name != before)
		timeline->summary.anomalies[ANOMALY_TRUNCATED_NAME]++;
}

void timeline__set_track(struct timeline *timeline, struct thread_node *thread, struct image *image,
			 u32 id)
{
	struct definition *definition;
	struct track_node *node;

	thread->stack = &thread->own_stack;
	if (!id)
		return;
	definition = map__get_or_make(&image->definitions, id, sizeof(*definition));
	if (!definition->track || definition->track->track.process != thread->thread.process) {
		node = definition->track = xcalloc(1, sizeof(*node));
		node->track = (struct track){
			.name = timeline__name_of(timeline, image, id),
			.group = definition->owner
					 ? timeline__name_of(timeline, image, definition->owner)
					 : NULL,
			.process = thread->thread.process,
			.index = indexes__take(&timeline->threads.track_indexes),
		};
		image->track_count++;
		node->id = id;
		node->stack.track = &node->track;
		node->next = thread->process->tracks;
		thread->process->tracks = node;
	}
	thread->stack = &definition->track->stack;
}

size_t timeline__process_count(const struct timeline *timeline)
{
	return timeline->threads.processes.count;
}

const struct process *timeline__process(const struct timeline *timeline, size_t index)
{
	return &timeline->threads.processes.items[index]->process;
}

size_t timeline__thread_count(const struct timeline *timeline)
{
	return timeline->threads.threads.count;
}

const struct thread *timeline__thread(const struct timeline *timeline, size_t index)
{
	return &timeline->threads.threads.items[index]->thread;
}
