// SPDX-License-Identifier: BSD-3-Clause
#include "flight/past.h"

#include "store/definitions.h"
#include "timeline/timeline.h"

#define PRUNE_PERIOD NS_PER_S

struct past {
	struct timeline *timeline;
	struct definitions definitions;
	struct decoder *decoder;
	byte_vec facts;
	struct clock_point points[2]; /* the latest, which give the counter's rate */
	s64 time;
	s64 next_pruning;
};

struct past *past__new(void)
{
	struct past *past = xcalloc(1, sizeof(*past));

	past->timeline = timeline__new_live(NULL);
	timeline__ignore_stacks(past->timeline);
	past->decoder = decoder__new();
	return past;
}

void past__free(struct past *past)
{
	if (!past)
		return;
	timeline__free(past->timeline);
	definitions__deinit(&past->definitions);
	decoder__free(past->decoder);
	vec_free(&past->facts);
	free(past);
}

void past__set_host(struct past *past, const struct chunk *chunk)
{
	/* Tells merge which files are of one recording. */
	char *fact = xasprintf("recording=%" PRIu64, (u64)chunk->header.first_ns);

	vec_append(&past->facts, chunk->payload, chunk->header.stored_size);
	vec_append(&past->facts, fact, strlen(fact) + 1);
	free(fact);
	past->time = (s64)chunk->header.first_ns;
	timeline__feed(past->timeline, chunk);
}

/* What the timeline had no room for is not kept here either. */
static bool is_over_budget(const struct past *past, const struct record *record)
{
	u8 image = record__layout(record)->image;

	return image && record__is_whole(record) &&
	       timeline__lacks_names(past->timeline, record__pid(record),
				     record__field(record, image));
}

static void remember_definitions(struct past *past, const struct chunk *chunk)
{
	u64 *words = xmalloc(chunk->header.size);
	struct record_cursor cursor;
	const struct record *record;

	if (decoder__decode(past->decoder, chunk, words, &cursor))
		while ((record = record_cursor__next(&cursor)))
			if (!is_over_budget(past, record))
				definitions__add(&past->definitions, record);
	free(words);
}

static bool has_image(void *timeline, u32 pid, u32 image)
{
	if (image == ANY_IMAGE)
		return timeline__has_process(timeline, pid);
	return timeline__has_image(timeline, pid, image);
}

void past__add(struct past *past, const struct round *round)
{
	vec_for_each(item, &round->list.chunks) {
		const struct chunk *chunk = *item;

		timeline__feed(past->timeline, chunk);
		if (chunk->header.kind == CHUNK_DEFINITIONS) {
			remember_definitions(past, chunk);
		} else if (chunk->header.kind == CHUNK_CLOCK) {
			past->points[0] = past->points[1];
			memcpy(&past->points[1], chunk->payload, sizeof(*past->points));
		}
	}
	timeline__drain(past->timeline);
	past->time = MAX(past->time, round->complete_until);
	if (past->time >= past->next_pruning) {
		struct map held = {};

		timeline__list_blocking_stacks(past->timeline, &held);
		definitions__prune(&past->definitions, past->time, &held, has_image,
				   past->timeline);
		map__free(&held);
		past->next_pruning = past->time + PRUNE_PERIOD;
	}
}

static int write_host(const struct past *past, const char *const *facts, struct chunk_sink sink)
{
	struct chunk chunk = { .header = { .kind = CHUNK_HOST,
					   .cpu = CHUNK_NO_CPU,
					   .first_ns = past->time,
					   .last_ns = past->time } };
	byte_vec text = {};
	int err;

	vec_append(&text, past->facts.items, past->facts.count);
	for (; *facts; facts++)
		vec_append(&text, *facts, strlen(*facts) + 1);
	chunk.header.size = chunk.header.stored_size = text.count;
	chunk.payload = text.items;
	chunk__seal(&chunk);
	err = chunk_sink__write(&sink, &chunk);
	vec_free(&text);
	return err;
}

int past__write(struct past *past, const char *const *facts, struct chunk_sink sink)
{
	struct chunk_builder definitions, events;
	int err = write_host(past, facts, sink);

	for (size_t i = 0; i < ARRAY_SIZE(past->points); i++)
		if (past->points[i].monotonic)
			err = err ?: write_clock_chunk(&sink, &past->points[i], past->time);
	chunk_builder__init(&definitions, sink, CHUNK_DEFINITIONS, CHUNK_NO_CPU);
	chunk_builder__init(&events, sink, CHUNK_EVENTS, CHUNK_NO_CPU);
	err = err ?: definitions__write(&past->definitions, &definitions);
	err = err ?: timeline__carry(past->timeline, past->time, &definitions, &events);
	chunk_builder__deinit(&definitions);
	chunk_builder__deinit(&events);
	return err;
}
