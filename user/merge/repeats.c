// SPDX-License-Identifier: BSD-3-Clause
/*
 * Drops the kernel's events that another input has too. Each tracer reads the clock for itself, so
 * copies are paired by what they say, within a short window. A chunk stays open until its last
 * event has left the window, since a better copy may yet come.
 */
#include "merge/calls.h"
#include "store/codec.h"
#include "util/heap.h"

/* A virtual CPU can be held up between two tracers. */
#define MIN_WINDOW (250 * NS_PER_US)
#define MAX_WINDOW (10 * NS_PER_MS)
/* Bounds the search among like events, such as the switches of two threads that take turns. */
#define MAX_CANDIDATES 64
#define KIND_OF_DROPPED 0

struct open_chunk {
	struct heap_node node; /* the time of `next`, or when it can be closed */
	struct chunk_header header;
	struct record_cursor all, rest;
	struct record *next;
	u64 words[];
};

struct sighting {
	struct sighting *later;		/* of any key */
	struct sighting *older, *newer; /* of the same key */
	u64 key;
	s64 time;
	struct record *record; /* the best copy */
	u32 source;	       /* of that copy */
	u64 sources;	       /* a bit for each that has shown it, modulo 64 */
};

struct repeats {
	struct merger *merger;
	struct decoder *decoder;
	struct chunk_builder builder;
	struct heap chunks;
	u64 next_rank;
	struct map newest; /* sightings, by key */
	struct sighting *first, *last;
	s64 window;
	struct calls calls;
};

struct repeats *repeats__new(struct merger *merger, struct chunk_sink out)
{
	struct repeats *repeats = xcalloc(1, sizeof(*repeats));
	s64 error = 0;

	vec_for_each(input, &merger->inputs)
		error = MAX(error, (*input)->fit.error);
	repeats->merger = merger;
	repeats->window = MIN(MIN_WINDOW + 2 * error, MAX_WINDOW);
	repeats->decoder = decoder__new();
	chunk_builder__init(&repeats->builder, out, CHUNK_EVENTS, CHUNK_NO_CPU);
	return repeats;
}

static void forget_before(struct repeats *repeats, s64 time)
{
	struct sighting *old;

	while ((old = repeats->first) && old->time < time) {
		if (old->newer)
			old->newer->older = NULL;
		else
			map__remove(&repeats->newest, old->key);
		repeats->first = old->later;
		free(old);
	}
}

/* Of what every tracer tells of an event. */
static u64 key_of(const struct record *record, u32 cpu)
{
	u64 parts[4] = { record->kind, record->tid, cpu };

	if (record->kind == RECORD_SWITCH && record__as(record, struct record_switch)) {
		parts[3] = ((const struct record_switch *)record)->next_tid;
	} else if (record->kind == RECORD_WAKE && record__as(record, struct record_wake)) {
		/* sched_wakeup fires on another CPU than sched_waking, for the same wake-up. */
		parts[1] = ((const struct record_wake *)record)->woken_tid;
		parts[2] = 0;
	} else if ((record->kind < RECORD_FORK || record->kind > RECORD_EXISTS) &&
		   record->kind != RECORD_BLOCKING) {
		parts[3] = hash_bytes(record + 1, record__size(record) - sizeof(*record));
	}
	return hash_bytes(parts, sizeof(parts));
}

static void keep_better(struct repeats *repeats, struct sighting *seen, struct record *record,
			u32 source)
{
	bool is_better = source < seen->source;

	repeats->merger->inputs.items[MAX(source, seen->source)]->repeated_records++;
	(is_better ? seen->record : record)->kind = KIND_OF_DROPPED;
	seen->record = is_better ? record : seen->record;
	seen->source = MIN(source, seen->source);
	seen->sources |= UINT64_C(1) << source % 64;
}

static void look_at(struct repeats *repeats, struct open_chunk *chunk)
{
	u64 key = key_of(chunk->next, chunk->header.cpu);
	u32 source = chunk->header.source, tries = MAX_CANDIDATES;
	struct sighting *newest = map__get(&repeats->newest, key), *seen;
	struct input **inputs = repeats->merger->inputs.items;
	u64 bit = UINT64_C(1) << source % 64;

	for (seen = newest; seen && tries--; seen = seen->older) {
		if (!(seen->sources & bit) &&
		    inputs_overlap(inputs[source], inputs[seen->source])) {
			keep_better(repeats, seen, chunk->next, source);
			return;
		}
	}
	seen = xmalloc(sizeof(*seen));
	*seen = (struct sighting){ .older = newest,
				   .key = key,
				   .time = chunk->node.key,
				   .record = chunk->next,
				   .source = source,
				   .sources = bit };
	if (newest)
		newest->newer = seen;
	*(repeats->first ? &repeats->last->later : &repeats->first) = seen;
	repeats->last = seen;
	map__put(&repeats->newest, key, seen);
}

static void look_at_call(struct repeats *repeats, struct open_chunk *chunk)
{
	struct input *input = repeats->merger->inputs.items[chunk->header.source];

	if (calls__admit(&repeats->calls, input, (struct record_call *)chunk->next))
		return;
	chunk->next->kind = KIND_OF_DROPPED;
	input->repeated_records++;
}

/* Keys never go back, whatever the input holds, so no sighting outlives its chunk. */
static void step(struct repeats *repeats, struct open_chunk *chunk)
{
	chunk->next = (struct record *)record_cursor__next(&chunk->rest);
	if (chunk->next)
		chunk->node.key = MAX(chunk->node.key, time_from_wire(chunk->next->time));
	else
		chunk->node.key += repeats->window + 1;
	heap__update(&repeats->chunks, &chunk->node);
}

static int close_chunk(struct repeats *repeats, struct open_chunk *chunk)
{
	const struct record *record;
	int err = 0;

	repeats->builder.header.cpu = chunk->header.cpu;
	repeats->builder.header.source = chunk->header.source;
	while (!err && (record = record_cursor__next(&chunk->all)))
		if (record->kind != KIND_OF_DROPPED)
			err = chunk_builder__add(&repeats->builder, record);
	heap__remove(&repeats->chunks, &chunk->node);
	free(chunk);
	return err ?: chunk_builder__flush(&repeats->builder);
}

static int play_until(struct repeats *repeats, s64 limit)
{
	struct heap_node *node;
	int err = 0;

	while (!err && (node = heap__first(&repeats->chunks)) && node->key < limit) {
		struct open_chunk *chunk = container_of(node, struct open_chunk, node);

		forget_before(repeats, node->key - repeats->window);
		if (chunk->next) {
			if (chunk->next->kind == RECORD_CALL &&
			    record__as(chunk->next, struct record_call))
				look_at_call(repeats, chunk);
			else
				look_at(repeats, chunk);
			step(repeats, chunk);
		} else {
			err = close_chunk(repeats, chunk);
		}
	}
	return err;
}

static int take_chunk(void *context, const struct chunk *stored)
{
	s64 start = time_from_wire(stored->header.first_ns);
	struct repeats *repeats = context;
	struct open_chunk *chunk;
	int err;

	if (stored->header.kind != CHUNK_EVENTS)
		return 0;
	err = play_until(repeats, start);
	if (err)
		return err;
	chunk = xmalloc(sizeof(*chunk) + stored->header.size);
	*chunk = (struct open_chunk){ .node = { .key = start, .rank = repeats->next_rank++ },
				      .header = stored->header };
	if (decoder__decode(repeats->decoder, stored, chunk->words, &chunk->all))
		chunk->rest = chunk->all;
	heap__push(&repeats->chunks, &chunk->node);
	step(repeats, chunk);
	return 0;
}

struct chunk_sink repeats__sink(struct repeats *repeats)
{
	return (struct chunk_sink){ take_chunk, repeats };
}

int repeats__finish(struct repeats *repeats)
{
	return play_until(repeats, INT64_MAX);
}

void repeats__free(struct repeats *repeats)
{
	forget_before(repeats, INT64_MAX);
	vec_for_each(node, &repeats->chunks.nodes)
		free(container_of(*node, struct open_chunk, node));
	vec_free(&repeats->chunks.nodes);
	map__free(&repeats->newest);
	calls__deinit(&repeats->calls);
	chunk_builder__deinit(&repeats->builder);
	decoder__free(repeats->decoder);
	free(repeats);
}
