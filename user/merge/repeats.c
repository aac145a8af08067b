// SPDX-License-Identifier: BSD-3-Clause
/*
 * Drops the kernel's events that another input has too. Each tracer reads the clock for itself, so
 * copies are paired by what they say, within a short window. The files of one recording share
 * their readings, so among those a copy has the very same time, and any other event is a new one.
 * A chunk stays open until its last event has left the window, since a better copy may yet come.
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
/* With its share of the map. */
#define SIGHTING_COST 256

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
	VEC(u32) outdone;      /* the sources of the other copies */
};

/* A thread's latest tracepoint. */
struct hit {
	u64 key;
	s64 time;
	const struct input *lone_witness; /* NULL once it has a copy */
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
	struct map latest_hits; /* by tid */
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
		spending__refund(&repeats->merger->spending, SIGHTING_COST);
		vec_free(&old->outdone);
		free(old);
	}
}

/* Of what every tracer tells of an event. */
static u64 key_of(struct merger *merger, const struct record *record, u32 cpu)
{
	u64 parts[4] = { record->kind, record->tid, cpu };

	if (record__is(record, RECORD_SWITCH)) {
		parts[3] = ((const struct record_switch *)record)->next_tid;
	} else if (record__is(record, RECORD_WAKE)) {
		/* sched_wakeup fires on another CPU than sched_waking, for the same wake-up. */
		parts[1] = ((const struct record_wake *)record)->woken_tid;
		parts[2] = 0;
	} else if (record__is(record, RECORD_TRACEPOINT)) {
		parts[3] = tracepoints__hash(&merger->tracepoints, (const void *)record);
	} else if ((record->kind < RECORD_FORK || record->kind > RECORD_EXISTS) &&
		   record->kind != RECORD_SAMPLE && record->kind != RECORD_BLOCKING) {
		parts[3] = hash_bytes(record + 1, record__size(record) - sizeof(*record));
	}
	return hash_bytes(parts, sizeof(parts));
}

static struct input *input_of(const struct repeats *repeats, u32 source)
{
	return repeats->merger->inputs.items[source];
}

static void drop(struct repeats *repeats, struct record *record, u32 source)
{
	record->kind = KIND_OF_DROPPED;
	input_of(repeats, source)->repeated_records++;
}

static void add_sighting(struct repeats *repeats, const struct open_chunk *chunk, u64 key)
{
	struct sighting *seen = xmalloc(sizeof(*seen));

	*seen = (struct sighting){ .older = map__put(&repeats->newest, key, seen),
				   .key = key,
				   .time = chunk->node.key,
				   .record = chunk->next,
				   .source = chunk->header.source };
	if (seen->older)
		seen->older->newer = seen;
	*(repeats->first ? &repeats->last->later : &repeats->first) = seen;
	repeats->last = seen;
	spending__charge(&repeats->merger->spending, SIGHTING_COST, EXCESS_OF_EVENTS);
}

/* The first file to show an event keeps it, and with it any that are just the same. */
static bool is_in_a_sibling(struct repeats *repeats, const struct open_chunk *chunk, u64 key)
{
	const struct input *input = input_of(repeats, chunk->header.source);
	u64 parts[] = { key, chunk->next->time, input->recording->rank };
	const struct sighting *seen;

	if (!input->has_siblings)
		return false;
	key = hash_bytes(parts, sizeof(parts));
	seen = map__get(&repeats->newest, key);
	if (!seen)
		add_sighting(repeats, chunk, key);
	return seen && seen->source != chunk->header.source;
}

/* A recording has each event once. */
static bool may_have_copy(const struct repeats *repeats, const struct input *input,
			  const struct sighting *seen)
{
	const struct input *best = input_of(repeats, seen->source);

	vec_for_each(source, &seen->outdone)
		if (input_of(repeats, *source)->recording == input->recording)
			return false;
	return best->recording != input->recording && inputs_overlap(best, input);
}

static void keep_better(struct repeats *repeats, struct sighting *seen, struct record *record,
			u32 source)
{
	bool is_better = source < seen->source;

	drop(repeats, is_better ? seen->record : record, MAX(source, seen->source));
	vec_push(&seen->outdone, MAX(source, seen->source));
	seen->record = is_better ? record : seen->record;
	seen->source = MIN(source, seen->source);
}

static bool pair_with_copy(struct repeats *repeats, const struct open_chunk *chunk, u64 key)
{
	u32 source = chunk->header.source, tries = MAX_CANDIDATES;

	for (struct sighting *seen = map__get(&repeats->newest, key); seen && tries--;
	     seen = seen->older) {
		if (may_have_copy(repeats, input_of(repeats, source), seen)) {
			keep_better(repeats, seen, chunk->next, source);
			return true;
		}
	}
	return false;
}

/*
 * However long a thread is held up between two tracers, it hits nothing else. So a hit that one of
 * them has just shown alone, while both were recording, is this one.
 */
static void look_at_tracepoint(struct repeats *repeats, const struct open_chunk *chunk, u64 key)
{
	const struct input *input = input_of(repeats, chunk->header.source);
	struct hit *latest = spending__entry(input->spending, &repeats->latest_hits,
					     chunk->next->tid, sizeof(*latest));
	const struct input *other = latest->lone_witness;
	s64 time = chunk->node.key;

	latest->lone_witness = NULL;
	if (pair_with_copy(repeats, chunk, key))
		return;
	if (other && other->recording != input->recording && latest->key == key &&
	    input->merged_start <= latest->time && time <= other->merged_end) {
		drop(repeats, chunk->next, chunk->header.source);
		return;
	}
	add_sighting(repeats, chunk, key);
	*latest = (struct hit){ key, time, input };
}

static int look_at(struct repeats *repeats, const struct open_chunk *chunk)
{
	const struct input *input = input_of(repeats, chunk->header.source);
	struct record *record = chunk->next;
	bool is_call = record__is(record, RECORD_CALL);
	u64 key = key_of(repeats->merger, record, chunk->header.cpu);

	if (is_in_a_sibling(repeats, chunk, key) ||
	    (is_call && !calls__admit(&repeats->calls, input, (struct record_call *)record)))
		drop(repeats, record, chunk->header.source);
	else if (record->kind == RECORD_TRACEPOINT)
		look_at_tracepoint(repeats, chunk, key);
	/* runs.c has chosen the sampler. */
	else if (!is_call && record->kind != RECORD_SAMPLE && !pair_with_copy(repeats, chunk, key))
		add_sighting(repeats, chunk, key);
	return spending__check(input->spending, input->reader);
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
	spending__refund(&repeats->merger->spending, chunk->header.size);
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
			err = look_at(repeats, chunk);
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
	struct spending *spending = &repeats->merger->spending;
	struct open_chunk *chunk;
	int err;

	if (stored->header.kind != CHUNK_EVENTS)
		return 0;
	err = play_until(repeats, start);
	spending__charge(spending, stored->header.size, EXCESS_OF_EVENTS);
	err = err ?: spending__check(spending, input_of(repeats, stored->header.source)->reader);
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
	map__free_values(&repeats->latest_hits);
	calls__deinit(&repeats->calls);
	chunk_builder__deinit(&repeats->builder);
	decoder__free(repeats->decoder);
	free(repeats);
}
