// SPDX-License-Identifier: BSD-3-Clause
#include "record/folder/trim.h"

#include "store/builder.h"
#include "util/log.h"
#include "wire/event.h"

/* Returns whether anything is left of it. */
static bool cut_batch(struct record_batch *batch, const struct clock_point *end)
{
	u64 limit = batch->clock == BATCH_CLOCK_COUNTER ? end->counter : end->monotonic;
	u32 words = record_batch__words(batch), at = 0, count = 0;

	for (; at < words && batch->base + event_ticks(batch->words[at]) <= limit; count++)
		at += event_words(batch->words[at]);
	if (at >= words)
		return true;
	batch->head.words -= words - at;
	batch->count = count;
	return count;
}

/* Returns whether the record stays. */
static bool trim_record(const struct trim *trim, struct record *record)
{
	if (trim->only_pid && record__pid(record) && record__pid(record) != trim->only_pid)
		return false;
	if (trim->knows_threads && record->kind == RECORD_EXISTS)
		return false;
	if (record->time <= trim->end.monotonic)
		return true;
	record->time = trim->end.monotonic;
	return !record__as_batch(record) || cut_batch((struct record_batch *)record, &trim->end);
}

static int rebuild(struct trim *trim, const struct chunk_header *header,
		   struct record_cursor cursor)
{
	struct chunk_builder builder;
	struct record *record;
	int err = 0;

	chunk_builder__init(&builder, trim->sink, header->kind, header->cpu);
	while (!err && (record = (struct record *)record_cursor__next(&cursor))) {
		if (!trim_record(trim, record))
			continue;
		tally__add(trim->tally, record);
		err = chunk_builder__add(&builder, record);
	}
	err = err ?: chunk_builder__flush(&builder);
	chunk_builder__deinit(&builder);
	return err;
}

static int take_records(struct trim *trim, const struct chunk *chunk)
{
	struct record_cursor cursor;
	const struct record *record;

	vec_reserve(&trim->words, WORDS_FOR(chunk->header.size) + 1);
	if (!decoder__decode(trim->decoder, chunk, trim->words.items, &cursor))
		return fail(EINVAL, "cannot decode the events that were just imported");
	if (trim->only_pid || chunk->header.kind == CHUNK_DEFINITIONS ||
	    chunk->header.last_ns > trim->end.monotonic)
		return rebuild(trim, &chunk->header, cursor);
	while ((record = record_cursor__next(&cursor)))
		tally__add(trim->tally, record);
	return chunk_sink__write(&trim->sink, chunk);
}

static int take_chunk(void *context, const struct chunk *chunk)
{
	struct trim *trim = context;

	switch (chunk->header.kind) {
	case CHUNK_HOST:
	case CHUNK_END:
		return 0; /* the recording has its own */
	case CHUNK_DEFINITIONS:
	case CHUNK_EVENTS:
		return take_records(trim, chunk);
	default:
		return chunk_sink__write(&trim->sink, chunk);
	}
}

struct chunk_sink trim__sink(struct trim *trim)
{
	trim->decoder = trim->decoder ?: decoder__new();
	return (struct chunk_sink){ take_chunk, trim };
}

void trim__deinit(struct trim *trim)
{
	decoder__free(trim->decoder);
	vec_free(&trim->words);
}
