// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/order/order.h"

#include "store/background_decoder.h"
#include "util/heap.h"
#include "util/map.h"

/* Beyond this, order gives way to memory. A thousand busy CPUs stay below it. */
#define MAX_DECODED_BYTES (512U << 20)
/* To wake a thread costs more than to decode a smaller chunk. */
#define LEAST_BACKGROUND_BYTES (64U << 10)
#define TURNS_PER_BUDGET_CHECK 64
/* Ties go to events, since a batch is copied before the switch or exit that caused the copy. */
#define RECORD_RANK (UINT64_C(1) << 63)

struct waiting_chunk {
	struct heap_node node;
	struct chunk *chunk;
};

struct stream {
	struct heap_node node;
	bool is_queue;
};

/* A decoded chunk. Its kernel records are a stream, and its batches hold on to it. */
struct open_chunk {
	struct stream stream;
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
	struct stream stream;
	u32 tid;
	struct queued_batch *first, *last;
	struct queued_batch *newest; /* the one that was added last, or NULL */
};

struct order {
	struct model *model;
	struct player player;
	struct heap waiting; /* chunks */
	struct heap streams;
	struct map queues; /* by tid */
	struct decoder *decoder;
	struct background_decoder *background; /* or NULL */
	const struct chunk *early_stored;
	struct open_chunk *early; /* what the background decodes that waiting chunk into, or NULL */
	size_t waiting_bytes;
	size_t decoded_bytes;
	u64 next_rank;
	u32 turns;
};

struct order *order__new(struct model *model, struct player player)
{
	return xmemdup(&(struct order){ model, player, .decoder = decoder__new() },
		       sizeof(struct order));
}

size_t order__waiting_bytes(const struct order *order)
{
	return order->waiting_bytes;
}

static void release_chunk(struct order *order, struct open_chunk *chunk)
{
	if (--chunk->users)
		return;
	order->decoded_bytes -= chunk->size;
	free(chunk);
}

static s64 next_event_time(const struct batch_cursor *cursor)
{
	return cursor->at < cursor->end ? batch_cursor__time(cursor, *cursor->at) : cursor->latest;
}

static void drop_first_batch(struct order *order, struct queue *queue)
{
	struct queued_batch *batch = queue->first;

	queue->first = batch->later;
	if (queue->newest == batch)
		queue->newest = NULL;
	release_chunk(order, batch->chunk);
	order->decoded_bytes -= sizeof(*batch);
	free(batch);
	if (queue->first) {
		queue->first->earlier = NULL;
		queue->stream.node.key = next_event_time(&queue->first->cursor);
		heap__update(&order->streams, &queue->stream.node);
		return;
	}
	heap__remove(&order->streams, &queue->stream.node);
	free(map__remove(&order->queues, queue->tid));
}

static void drop_records(struct order *order, struct open_chunk *chunk)
{
	heap__remove(&order->streams, &chunk->stream.node);
	release_chunk(order, chunk);
}

static struct chunk *take_waiting_chunk(struct order *order)
{
	struct waiting_chunk *waiting =
		container_of(heap__first(&order->waiting), struct waiting_chunk, node);
	struct chunk *chunk = waiting->chunk;

	heap__remove(&order->waiting, &waiting->node);
	order->waiting_bytes -= sizeof(*chunk) + chunk->header.stored_size;
	free(waiting);
	return chunk;
}

void order__free(struct order *order)
{
	struct heap_node *node;

	if (order->early)
		background_decoder__finish(order->background);
	background_decoder__free(order->background);
	free(order->early);
	while (heap__first(&order->waiting))
		free(take_waiting_chunk(order));
	while ((node = heap__first(&order->streams))) {
		struct stream *stream = container_of(node, struct stream, node);

		if (stream->is_queue)
			drop_first_batch(order, container_of(stream, struct queue, stream));
		else
			drop_records(order, container_of(stream, struct open_chunk, stream));
	}
	vec_free(&order->waiting.nodes);
	vec_free(&order->streams.nodes);
	map__free(&order->queues);
	decoder__free(order->decoder);
	free(order);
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

void order__retime(struct order *order)
{
	struct heap old = order->waiting;

	order->waiting = (struct heap){};
	vec_for_each(node, &old.nodes) {
		const struct chunk *chunk = container_of(*node, struct waiting_chunk, node)->chunk;

		(*node)->key = earliest_time(&order->model->clocks, &chunk->header);
		heap__push(&order->waiting, *node);
	}
	vec_free(&old.nodes);
}

void order__add(struct order *order, const struct chunk *chunk)
{
	struct waiting_chunk *waiting = xmalloc(sizeof(*waiting));
	const struct model *model = order->model;

	waiting->node = (struct heap_node){ .key = earliest_time(&model->clocks, &chunk->header),
					    .rank = order->next_rank++ };
	waiting->chunk = chunk__clone(chunk);
	heap__push(&order->waiting, &waiting->node);
	order->waiting_bytes += sizeof(*chunk) + chunk->header.stored_size;
}

s64 order__next_chunk_time(const struct order *order)
{
	return heap__first(&order->waiting) ? heap__first(&order->waiting)->key : INT64_MAX;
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

static void queue_batch(struct order *order, struct open_chunk *chunk,
			const struct record_batch *record, const struct record_thread_name *name)
{
	struct queued_batch *batch = xmalloc(sizeof(*batch));
	struct model *model = order->model;
	struct queue *queue = map__get(&order->queues, record->head.tid);

	batch->cursor = (struct batch_cursor){
		.record = record,
		.new_name = name && name->head.tid == record->head.tid ? name : NULL,
		.at = record->words,
		.end = record->words + record_batch__words(record),
		.clock = clock_map__line(&model->clocks, record->clock, record->base),
		.latest = time_from_wire(record->head.time),
	};
	batch->chunk = chunk;
	chunk->users++;
	order->decoded_bytes += sizeof(*batch);
	if (!queue) {
		queue = xcalloc(1, sizeof(*queue));
		queue->tid = record->head.tid;
		queue->stream = (struct stream){ { INT64_MAX, order->next_rank++, 0 }, true };
		map__put(&order->queues, queue->tid, queue);
		heap__push(&order->streams, &queue->stream.node);
	}
	insert_batch(&model->budget, queue, batch);
	if (batch->later)
		model__check_budget(model);
	if (queue->first == batch) {
		queue->stream.node.key = next_event_time(&batch->cursor);
		heap__update(&order->streams, &queue->stream.node);
	}
}

static void queue_batches(struct order *order, struct open_chunk *chunk)
{
	const struct record_thread_name *name = NULL;
	struct record_cursor cursor = chunk->cursor;
	struct model *model = order->model;
	const struct record *record;

	while (!model->is_stopped && (record = record_cursor__next(&cursor))) {
		if (record->kind == RECORD_THREAD_NAME) {
			name = record__as(record, struct record_thread_name);
		} else if (record__as_batch(record)) {
			queue_batch(order, chunk, record__as_batch(record), name);
			name = NULL;
		}
	}
	if (cursor.at != cursor.end)
		model__note(model, ANOMALY_MALFORMED);
}

static void step_to_next_record(struct order *order, struct open_chunk *chunk)
{
	do
		chunk->next = record_cursor__next(&chunk->cursor);
	while (chunk->next && record__as_batch(chunk->next));
	if (!chunk->next) {
		drop_records(order, chunk);
		return;
	}
	chunk->stream.node.key = time_from_wire(chunk->next->time);
	heap__update(&order->streams, &chunk->stream.node);
}

static struct open_chunk *new_open_chunk(const struct chunk_header *header)
{
	struct open_chunk *chunk = xmalloc(sizeof(*chunk) + header->size);

	*chunk = (struct open_chunk){ .cpu = header->cpu, .users = 1, .size = header->size };
	return chunk;
}

/* A live timeline leaves the other CPUs to the programs that are traced. */
static void decode_next_early(struct order *order)
{
	struct heap_node *next = heap__first(&order->waiting);
	const struct chunk *stored =
		next ? container_of(next, struct waiting_chunk, node)->chunk : NULL;

	if (!stored || stored->header.size < LEAST_BACKGROUND_BYTES || order->early ||
	    order->model->is_live)
		return;
	order->background = order->background ?: background_decoder__new();
	if (!order->background)
		return;
	order->early_stored = stored;
	order->early = new_open_chunk(&stored->header);
	background_decoder__start(order->background, stored, order->early->words,
				  &order->early->cursor);
}

static void open_next_chunk(struct order *order)
{
	struct model *model = order->model;
	struct chunk *stored = take_waiting_chunk(order);
	struct open_chunk *chunk = order->early;
	bool is_decoded;

	if (chunk && stored == order->early_stored) {
		is_decoded = background_decoder__finish(order->background);
		order->early = NULL;
	} else {
		chunk = new_open_chunk(&stored->header);
		is_decoded = decoder__decode(order->decoder, stored, chunk->words, &chunk->cursor);
	}
	decode_next_early(order);
	chunk->stream.node.rank = RECORD_RANK | order->next_rank++;
	order->decoded_bytes += chunk->size;
	if (is_decoded) {
		queue_batches(order, chunk);
		heap__push(&order->streams, &chunk->stream.node);
		step_to_next_record(order, chunk);
	} else {
		model__note(model, ANOMALY_MALFORMED);
		model->summary.complete = false;
		release_chunk(order, chunk);
	}
	free(stored);
}

static void play_queue(struct order *order, struct queue *queue, s64 until)
{
	struct batch_cursor *cursor = &queue->first->cursor;

	order->player.events(order->player.context, cursor, until);
	if (cursor->at == cursor->end) {
		drop_first_batch(order, queue);
		return;
	}
	queue->stream.node.key = next_event_time(cursor);
	heap__update(&order->streams, &queue->stream.node);
}

bool order__play_until(struct order *order, s64 limit)
{
	struct model *model = order->model;

	while (!model->is_stopped) {
		struct heap_node *first = heap__first(&order->streams);
		s64 chunk_time = order__next_chunk_time(order), rival;
		struct stream *stream;

		if (++order->turns % TURNS_PER_BUDGET_CHECK == 0)
			model__check_budget(model);
		if (chunk_time < limit && (!first || (chunk_time <= first->key &&
						      order->decoded_bytes < MAX_DECODED_BYTES))) {
			open_next_chunk(order);
			continue;
		}
		if (!first || first->key >= limit)
			return true;
		stream = container_of(first, struct stream, node);
		if (stream->is_queue) {
			struct queue *queue = container_of(stream, struct queue, stream);

			if (!queue->first->cursor.thread &&
			    !order->player.may_begin(order->player.context, &queue->first->cursor))
				break;
			rival = MIN(heap__second_key(&order->streams), chunk_time);
			play_queue(order, queue, MIN(rival, limit - 1));
		} else {
			struct open_chunk *chunk = container_of(stream, struct open_chunk, stream);

			order->player.record(order->player.context, chunk->next, chunk->cpu);
			step_to_next_record(order, chunk);
		}
	}
	return false;
}

void order__visit_playing(const struct order *order,
			  void (*visit)(const struct batch_cursor *cursor))
{
	map_for_each(entry, &order->queues) {
		const struct batch_cursor *cursor = &((struct queue *)entry->value)->first->cursor;

		if (cursor->thread)
			visit(cursor);
	}
}
