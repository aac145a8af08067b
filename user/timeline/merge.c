// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/internal.h"

/* Beyond this, order gives way to memory. A thousand busy CPUs stay below it. */
#define MAX_DECODED_BYTES (512U << 20)
#define TURNS_PER_BUDGET_CHECK 64
/* Ties go to events, since a batch is copied before the switch or exit that caused the copy. */
#define RECORD_RANK (UINT64_C(1) << 63)

struct waiting_chunk {
	struct heap_node node;
	struct chunk *chunk;
};

struct source {
	struct heap_node node;
	bool is_queue;
};

/* A decoded chunk. Its kernel records are a source, and its batches hold on to it. */
struct open_chunk {
	struct source source;
	struct record_cursor cursor;
	const struct record *next;
	u32 cpu;
	size_t users;
	size_t size;
	u64 words[];
};

struct queued_batch {
	struct batch_cursor cursor;
	struct open_chunk *chunk;
	struct queued_batch *earlier, *later;
};

/* One thread's batches, in the order they were copied. They may have come through any CPUs. */
struct queue {
	struct source source;
	u32 tid;
	struct queued_batch *first, *last;
	struct queued_batch *newest; /* the one that was added last, or NULL */
};

void merge__init(struct merge *merge)
{
	merge->decoder = decoder__new();
}

static void release_chunk(struct merge *merge, struct open_chunk *chunk)
{
	if (--chunk->users)
		return;
	merge->decoded_bytes -= chunk->size;
	free(chunk);
}

static s64 next_event_time(const struct batch_cursor *cursor)
{
	return cursor->at < cursor->end ? batch_cursor__time(cursor, *cursor->at) : cursor->latest;
}

static void drop_first_batch(struct merge *merge, struct queue *queue)
{
	struct queued_batch *batch = queue->first;

	queue->first = batch->later;
	if (queue->newest == batch)
		queue->newest = NULL;
	release_chunk(merge, batch->chunk);
	merge->decoded_bytes -= sizeof(*batch);
	free(batch);
	if (queue->first) {
		queue->first->earlier = NULL;
		queue->source.node.key = next_event_time(&queue->first->cursor);
		heap__update(&merge->sources, &queue->source.node);
		return;
	}
	heap__remove(&merge->sources, &queue->source.node);
	free(map__remove(&merge->queues, queue->tid));
}

static void drop_records(struct merge *merge, struct open_chunk *chunk)
{
	heap__remove(&merge->sources, &chunk->source.node);
	release_chunk(merge, chunk);
}

static struct chunk *take_waiting_chunk(struct merge *merge)
{
	struct waiting_chunk *waiting =
		container_of(heap__first(&merge->waiting), struct waiting_chunk, node);
	struct chunk *chunk = waiting->chunk;

	heap__remove(&merge->waiting, &waiting->node);
	merge->waiting_bytes -= sizeof(*chunk) + chunk->header.stored_size;
	free(waiting);
	return chunk;
}

void merge__deinit(struct merge *merge)
{
	struct heap_node *node;

	while (heap__first(&merge->waiting))
		free(take_waiting_chunk(merge));
	while ((node = heap__first(&merge->sources))) {
		struct source *source = container_of(node, struct source, node);

		if (source->is_queue)
			drop_first_batch(merge, container_of(source, struct queue, source));
		else
			drop_records(merge, container_of(source, struct open_chunk, source));
	}
	vec_free(&merge->waiting.nodes);
	vec_free(&merge->sources.nodes);
	map__free(&merge->queues);
	decoder__free(merge->decoder);
}

static s64 earliest_time(const struct clock_map *clocks, const struct chunk_header *header)
{
	s64 first = time_from_wire(header->first_ns), time;

	if (!header->first_tick)
		return first;
	/* The clock point after it has yet to come, so allow for a slope that is off. */
	time = clock_map__line(clocks, BATCH_CLOCK_COUNTER, header->first_tick).time - NS_PER_MS;
	/* One point gives no slope at all, so the events may be as early as it is. */
	if (clocks->points.count == 1)
		time = MIN(time, (s64)clocks->points.items[0].monotonic);
	return MIN(first, time);
}

void timeline__retime_waiting(struct timeline *timeline)
{
	struct heap old = timeline->merge.waiting;

	timeline->merge.waiting = (struct heap){};
	vec_for_each(node, &old.nodes) {
		const struct chunk *chunk = container_of(*node, struct waiting_chunk, node)->chunk;

		(*node)->key = earliest_time(&timeline->clocks, &chunk->header);
		heap__push(&timeline->merge.waiting, *node);
	}
	vec_free(&old.nodes);
}

void timeline__enqueue(struct timeline *timeline, const struct chunk *chunk)
{
	struct waiting_chunk *waiting = xmalloc(sizeof(*waiting));
	struct merge *merge = &timeline->merge;

	waiting->node = (struct heap_node){ .key = earliest_time(&timeline->clocks, &chunk->header),
					    .rank = merge->next_rank++ };
	waiting->chunk = chunk__clone(chunk);
	heap__push(&merge->waiting, &waiting->node);
	merge->waiting_bytes += sizeof(*chunk) + chunk->header.stored_size;
}

s64 merge__next_chunk_time(const struct merge *merge)
{
	return heap__first(&merge->waiting) ? heap__first(&merge->waiting)->key : INT64_MAX;
}

/* Returns the batch that one copied at `time` must follow, or NULL. */
static struct queued_batch *find_place(struct budget *budget, const struct queue *queue, s64 time)
{
	struct queued_batch *at = queue->last;

	/*
	 * A thread that moves between CPUs has each chunk's batches fall among another's, in order.
	 */
	if (queue->newest && queue->newest->cursor.latest <= time && time < at->cursor.latest) {
		for (at = queue->newest; at->later->cursor.latest <= time; at = at->later)
			budget->steps++;
		return at;
	}
	/* A batch that has begun to play stays first. */
	for (; at && !at->cursor.thread && at->cursor.latest > time; at = at->earlier)
		budget->steps++;
	return at;
}

static void insert_batch(struct budget *budget, struct queue *queue, struct queued_batch *batch)
{
	struct queued_batch *earlier = find_place(budget, queue, batch->cursor.latest);

	queue->newest = batch;
	batch->earlier = earlier;
	batch->later = earlier ? earlier->later : queue->first;
	*(earlier ? &earlier->later : &queue->first) = batch;
	*(batch->later ? &batch->later->earlier : &queue->last) = batch;
}

static void queue_batch(struct timeline *timeline, struct open_chunk *chunk,
			const struct record_batch *record, const struct record_thread_name *name)
{
	struct queued_batch *batch = xmalloc(sizeof(*batch));
	struct merge *merge = &timeline->merge;
	struct queue *queue = map__get(&merge->queues, record->head.tid);

	batch->cursor = (struct batch_cursor){
		.record = record,
		.new_name = name && name->head.tid == record->head.tid ? name : NULL,
		.at = record->words,
		.end = record->words + record_batch__words(record),
		.clock = clock_map__line(&timeline->clocks, record->clock, record->base),
		.latest = time_from_wire(record->head.time),
	};
	batch->chunk = chunk;
	chunk->users++;
	merge->decoded_bytes += sizeof(*batch);
	if (!queue) {
		queue = xcalloc(1, sizeof(*queue));
		queue->tid = record->head.tid;
		queue->source = (struct source){ { INT64_MAX, merge->next_rank++, 0 }, true };
		map__put(&merge->queues, queue->tid, queue);
		heap__push(&merge->sources, &queue->source.node);
	}
	insert_batch(&timeline->budget, queue, batch);
	if (batch->later)
		timeline__check_budget(timeline);
	if (queue->first == batch) {
		queue->source.node.key = next_event_time(&batch->cursor);
		heap__update(&merge->sources, &queue->source.node);
	}
}

static void queue_batches(struct timeline *timeline, struct open_chunk *chunk)
{
	const struct record_thread_name *name = NULL;
	struct record_cursor cursor = chunk->cursor;
	const struct record *record;

	while (!timeline->is_stopped && (record = record_cursor__next(&cursor))) {
		if (record->kind == RECORD_THREAD_NAME) {
			name = record__as(record, struct record_thread_name);
		} else if (record__as_batch(record)) {
			queue_batch(timeline, chunk, record__as_batch(record), name);
			name = NULL;
		}
	}
	if (cursor.at != cursor.end)
		timeline->summary.anomalies[ANOMALY_MALFORMED]++;
}

static void step_to_next_record(struct merge *merge, struct open_chunk *chunk)
{
	do
		chunk->next = record_cursor__next(&chunk->cursor);
	while (chunk->next && record__as_batch(chunk->next));
	if (!chunk->next) {
		drop_records(merge, chunk);
		return;
	}
	chunk->source.node.key = time_from_wire(chunk->next->time);
	heap__update(&merge->sources, &chunk->source.node);
}

static void open_next_chunk(struct timeline *timeline)
{
	struct merge *merge = &timeline->merge;
	struct chunk *stored = take_waiting_chunk(merge);
	struct open_chunk *chunk = xmalloc(sizeof(*chunk) + stored->header.size);

	*chunk = (struct open_chunk){ .source.node.rank = RECORD_RANK | merge->next_rank++,
				      .cpu = stored->header.cpu,
				      .users = 1,
				      .size = stored->header.size };
	merge->decoded_bytes += chunk->size;
	if (decoder__decode(merge->decoder, stored, chunk->words, &chunk->cursor)) {
		queue_batches(timeline, chunk);
		heap__push(&merge->sources, &chunk->source.node);
		step_to_next_record(merge, chunk);
	} else {
		timeline->summary.anomalies[ANOMALY_MALFORMED]++;
		timeline->summary.complete = false;
		release_chunk(merge, chunk);
	}
	free(stored);
}

static void play_queue(struct timeline *timeline, struct queue *queue, s64 until)
{
	struct batch_cursor *cursor = &queue->first->cursor;

	timeline__play_events(timeline, cursor, until);
	if (cursor->at == cursor->end) {
		drop_first_batch(&timeline->merge, queue);
		return;
	}
	queue->source.node.key = next_event_time(cursor);
	heap__update(&timeline->merge.sources, &queue->source.node);
}

static bool waits_for_names(struct timeline *timeline, const struct queue *queue)
{
	return unlikely(timeline->is_patient) && !queue->first->cursor.thread &&
	       !timeline__can_name_events(timeline, &queue->first->cursor);
}

bool timeline__play_until(struct timeline *timeline, s64 limit)
{
	struct merge *merge = &timeline->merge;

	while (!timeline->is_stopped) {
		struct heap_node *first = heap__first(&merge->sources);
		s64 chunk_time = merge__next_chunk_time(merge), rival;
		struct source *source;

		if (++timeline->budget.turns % TURNS_PER_BUDGET_CHECK == 0)
			timeline__check_budget(timeline);
		if (chunk_time < limit && (!first || (chunk_time <= first->key &&
						      merge->decoded_bytes < MAX_DECODED_BYTES))) {
			open_next_chunk(timeline);
			continue;
		}
		if (!first || first->key >= limit)
			return true;
		source = container_of(first, struct source, node);
		if (source->is_queue) {
			struct queue *queue = container_of(source, struct queue, source);

			if (waits_for_names(timeline, queue))
				break;
			rival = MIN(heap__second_key(&merge->sources), chunk_time);
			play_queue(timeline, queue, MIN(rival, limit - 1));
		} else {
			struct open_chunk *chunk = container_of(source, struct open_chunk, source);

			timeline__play_record(timeline, chunk->next, chunk->cpu);
			step_to_next_record(merge, chunk);
		}
	}
	return false;
}

void merge__keep(const struct merge *merge)
{
	map_for_each(entry, &merge->queues) {
		const struct batch_cursor *cursor = &((struct queue *)entry->value)->first->cursor;

		if (cursor->thread) {
			timeline__keep_thread(&cursor->thread->thread);
			cursor->image->is_kept = true;
		}
	}
}
