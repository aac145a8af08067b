// SPDX-License-Identifier: BSD-3-Clause
#include "export/perfetto_heap.h"

#include "util/log.h"
#include "util/units.h"

struct size_counter {
	u64 track;
	u64 live_blocks;
};

static void sample(struct heap_counters *counters, u64 track, s64 time, u64 value)
{
	events__sample(counters->events, track, time,
		       (struct number){ .kind = NUMBER_UNSIGNED, .as_unsigned = value });
}

static u64 add_track(struct heap_counters *counters, const struct point *call, const char *name,
		     const char *unit)
{
	u64 process = tracks__process(counters->tracks, call->thread->process, call->time);

	return tracks__add_counter(counters->tracks, process, name, unit, call->time);
}

static void count_size(struct heap_counters *counters, struct process_counters *process,
		       const struct block_change *change)
{
	const u64 identity[] = { process->live_bytes_track, change->function->index, change->size };
	u64 key = hash_bytes(identity, sizeof(identity));
	struct size_counter *counter = map__get(&counters->sizes, key);

	if (!counter) {
		char *name = xasprintf("%s:size<%" PRIu64 ">(count)", change->function->name,
				       (uint64_t)change->size);

		counter = xcalloc(1, sizeof(*counter));
		counter->track = add_track(counters, change->call, name, NULL);
		free(name);
		map__put(&counters->sizes, key, counter);
		vec_push(&process->sizes, counter);
	}
	counter->live_blocks += change->is_live ? 1 : -1;
	sample(counters, counter->track, change->call->time, counter->live_blocks);
}

static void on_change(void *context, const struct block_change *change)
{
	struct heap_counters *counters = context;
	const struct point *call = change->call;
	struct process_counters *process =
		vec_at(&counters->processes, call->thread->process->index);

	if (!process->live_bytes_track)
		process->live_bytes_track = add_track(counters, call, "Live heap", "bytes");
	sample(counters, process->live_bytes_track, call->time, change->heap->usage.live_bytes);
	if (counters->host->features && strstr(counters->host->features, "memcount"))
		count_size(counters, process, change);
}

void heap_counters__add(struct heap_counters *counters, const struct point *call)
{
	counters->allocations.on_change = on_change;
	counters->allocations.context = counters;
	allocations__add(&counters->allocations, call);
}

void heap_counters__exec(struct heap_counters *counters, const struct sched_event *exec)
{
	const struct process_counters *process =
		vec_at(&counters->processes, exec->thread->process->index);

	if (!allocations__end_process(&counters->allocations, exec->thread->process) ||
	    !process->live_bytes_track)
		return;
	sample(counters, process->live_bytes_track, exec->time, 0);
	vec_for_each(counter, &process->sizes) {
		if ((*counter)->live_blocks)
			sample(counters, (*counter)->track, exec->time, 0);
		(*counter)->live_blocks = 0;
	}
}

void heap_counters__free(struct heap_counters *counters)
{
	u64 untracked = 0;

	vec_for_each(heap, &counters->allocations.heaps)
		untracked += (*heap)->untracked;
	if (untracked)
		log_warning(
			"allocations left out of the heap counters, for too many live blocks: %s",
			format_count(untracked).text);
	allocations__free(&counters->allocations);
	vec_for_each(process, &counters->processes)
		vec_free(&process->sizes);
	vec_free(&counters->processes);
	map__free_values(&counters->sizes);
}
