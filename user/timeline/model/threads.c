// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/threads.h"

#include "timeline/model/indexes.h"
#include "timeline/model/names.h"
#include "timeline/model/stacks.h"
#include "util/map.h"

#define IDLE_NAME "swapper"

struct threads {
	struct map threads_by_id;
	struct map processes_by_id;
	thread_vec threads;
	process_vec processes;
	thread_vec idle_by_cpu;
	struct indexes thread_indexes, process_indexes, track_indexes;
	u64 last_serial;
};

struct threads *threads__new(void)
{
	return xcalloc(1, sizeof(struct threads));
}

static void free_thread(struct thread_node *node)
{
	vec_free(&node->totals.past);
	free(node);
}

void threads__free(struct threads *threads)
{
	vec_for_each(thread, &threads->threads)
		free_thread(*thread);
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
	vec_free(&threads->thread_indexes.free);
	vec_free(&threads->process_indexes.free);
	vec_free(&threads->track_indexes.free);
	map__free(&threads->threads_by_id);
	map__free(&threads->processes_by_id);
	free(threads);
}

const thread_vec *threads__all(const struct model *model)
{
	return &model->threads->threads;
}

const process_vec *threads__processes(const struct model *model)
{
	return &model->threads->processes;
}

struct thread_node *threads__by_tid(const struct model *model, u32 tid)
{
	return map__get(&model->threads->threads_by_id, tid);
}

struct process_node *threads__by_pid(const struct model *model, u32 pid)
{
	return map__get(&model->threads->processes_by_id, pid);
}

bool thread__is_selected(const struct thread *thread)
{
	return thread_node_of(thread)->process->is_selected;
}

struct process_node *threads__add_process(struct model *model, u32 pid)
{
	struct process_node *node = xcalloc(1, sizeof(*node));
	struct threads *threads = model->threads;

	node->process.pid = pid;
	node->process.index = indexes__take(&threads->process_indexes);
	node->process.name = names__empty(model);
	node->model = model;
	node->is_selected = filter__takes_pid(&model->filter, pid);
	model->budget.thread_bytes += PROCESS_COST;
	vec_push(&threads->processes, node);
	map__put(&threads->processes_by_id, pid, node);
	return node;
}

void threads__move(struct model *model, struct thread_node *thread, u32 pid)
{
	thread->process = threads__by_pid(model, pid) ?: threads__add_process(model, pid);
	thread->thread.process = &thread->process->process;
}

struct thread_node *threads__add(struct model *model, u32 pid, u32 tid)
{
	struct thread_node *node = xcalloc(1, sizeof(*node));
	struct threads *threads = model->threads;

	node->thread = (struct thread){
		.tid = tid,
		.index = indexes__take(&threads->thread_indexes),
		.comm = names__empty(model),
		.name = names__empty(model),
		.state = STATE_UNKNOWN,
		.cpu = NO_CPU,
		.stretch = { &node->thread, STATE_UNKNOWN, REASON_UNKNOWN, model->now,
			     .cpu = NO_CPU, .context = WAKE_BY_UNKNOWN },
		.segment = { &node->thread, .start = model->now },
	};
	node->seen_at = model->now;
	node->stack = &node->own_stack;
	node->own_stack.user = node;
	node->serial = ++threads->last_serial;
	node->has_guessed_pid = !pid;
	threads__move(model, node, pid);
	model->budget.thread_bytes += THREAD_COST;
	vec_push(&threads->threads, node);
	if (tid)
		map__put(&threads->threads_by_id, tid, node);
	return node;
}

struct thread_node *threads__idle(struct model *model, u32 cpu)
{
	struct thread_node **idle = vec_at(&model->threads->idle_by_cpu, cpu == NO_CPU ? 0 : cpu);

	if (!*idle) {
		*idle = threads__add(model, 0, 0);
		(*idle)->thread.cpu = cpu;
		threads__set_comm(model, *idle, IDLE_NAME);
	}
	return *idle;
}

struct track_node *threads__add_track(struct model *model, struct process_node *process,
				      const char *name, const char *group)
{
	struct track_node *node = xcalloc(1, sizeof(*node));

	node->track = (struct track){ name, group, &process->process,
				      indexes__take(&model->threads->track_indexes) };
	node->stack.track = &node->track;
	node->next = process->tracks;
	return process->tracks = node;
}

/* With several hosts, it becomes "NAME@HOST". */
static void name_process(struct model *model, struct process *process, const char *name)
{
	const struct merged_host *host = host_of_id(&model->summary, process->pid);

	process->name =
		host && process->pid ? names__format(model, "%s@%s", name, host->name) : name;
}

void threads__set_comm(struct model *model, struct thread_node *node, const char *comm)
{
	struct thread *thread = &node->thread;
	struct process *process;

	/* Some files name threads and never their process. They must not all share one. */
	if (!thread->process->pid && thread->tid && !model->summary.host.is_merged)
		threads__move(model, node, thread->tid);
	process = &node->process->process;
	if (strncmp(thread->comm, comm, COMM_SIZE) != 0)
		thread->comm = names__text(model, comm, COMM_SIZE);
	if (!node->has_own_name)
		thread->name = thread->comm;
	if (!node->process->has_given_name &&
	    (thread->tid == process->pid || (process->pid && !*process->name)))
		name_process(model, process, thread->comm);
}

void threads__set_own_name(struct model *model, struct thread_node *node,
			   const struct record_thread_name *record)
{
	const char *name = names__text(model, record->name, sizeof(record->name) - 1);
	const char *before = node->thread.name;

	if (record->flags & NAMES_THE_PROCESS) {
		node->process->has_given_name = true;
		name_process(model, &node->process->process, name);
		return;
	}
	node->has_own_name = *name;
	node->thread.name = *name ? name : node->thread.comm;
	if (record->name[sizeof(record->name) - 1] && node->thread.name != before)
		model__note(model, ANOMALY_TRUNCATED_NAME);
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
		free_thread(node);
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

void threads__sweep(struct model *model)
{
	struct threads *threads = model->threads;
	size_t kept = 0;

	sweep_threads(threads);
	vec_for_each(item, &threads->processes) {
		struct process_node *node = *item;

		sweep_tracks(threads, &node->tracks);
		if (node->is_kept) {
			node->is_kept = false;
			threads->processes.items[kept++] = node;
			continue;
		}
		stacks__forget_process(model->stacks, &node->process);
		forget_id(&threads->processes_by_id, node->process.pid, node);
		indexes__give_back(&threads->process_indexes, node->process.index);
		free(node);
	}
	threads->processes.count = kept;
}
