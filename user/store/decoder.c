// SPDX-License-Identifier: BSD-3-Clause
#include <zstd.h>

#include "store/codec.h"
#include "store/streams.h"
#include "util/vec.h"

#define FIRST_LONG_SHAPE ((u64)OP_FIRST_LONG << EVENT_OP_SHIFT)

struct stream {
	const u8 *at;
	const u8 *end;
};

struct decoder {
	ZSTD_DCtx *context;
	byte_vec bytes;
	struct stream streams[STREAM_KINDS];
	struct shape_cache cache;
	size_t narrowed_words;
};

struct decoder *decoder__new(void)
{
	struct decoder *decoder = xcalloc(1, sizeof(*decoder));

	decoder->context = ZSTD_createDCtx();
	if (!decoder->context)
		out_of_memory();
	return decoder;
}

void decoder__free(struct decoder *decoder)
{
	if (!decoder)
		return;
	ZSTD_freeDCtx(decoder->context);
	vec_free(&decoder->bytes);
	free(decoder);
}

static size_t stream_left(const struct stream *stream)
{
	return stream->end - stream->at;
}

static inline bool take(struct stream *stream, void *to, size_t size)
{
	if (stream_left(stream) < size)
		return false;
	memcpy(to, stream->at, size);
	stream->at += size;
	return true;
}

static bool take_time(struct stream *stream, u64 *time)
{
	u64 zigzag = 0;
	u8 byte;

	for (int shift = 0; shift < 64 && take(stream, &byte, 1); shift += 7) {
		zigzag |= (u64)(byte & 0x7f) << shift;
		if (byte < 0x80) {
			*time += zigzag >> 1 ^ -(zigzag & 1);
			return true;
		}
	}
	return false;
}

static bool take_words(struct decoder *decoder, u64 *last, u64 *words, size_t count)
{
	struct stream *payloads = &decoder->streams[STREAM_PAYLOADS];
	struct stream *widths = &decoder->streams[STREAM_WIDTHS];
	size_t narrowed = MIN(count, decoder->narrowed_words);
	const u8 *at = payloads->at;

	if (stream_left(widths) < narrowed)
		return false;
	for (size_t i = 0; i < narrowed; i++) {
		u32 width = MIN(widths->at[i], 8);
		u64 kept = ~UINT64_C(0) << 4 * width << 4 * width, word;

		memcpy(&word, at, 8);
		at += width;
		words[i] = last[i] = (last[i] & kept) | (word & ~kept);
	}
	if (at > payloads->end)
		return false;
	widths->at += narrowed;
	payloads->at = at;
	return count == narrowed || take(payloads, words + narrowed, (count - narrowed) * 8);
}

/* Stops at the first event that needs a third stream, and returns how many came before it. */
static inline size_t take_short_events(const struct shape_cache *cache, const u8 *shapes,
				       const u8 *steps, u64 *words, size_t most, u32 *ticks)
{
	u64 sum = *ticks;
	size_t i;

	for (i = 0; i < most; i++) {
		u64 shape = cache->shapes[shapes[i]];

		if (steps[i] == STREAM_ESCAPE || shape >= FIRST_LONG_SHAPE)
			break;
		sum = (sum + steps[i]) & EVENT_TICK_MASK;
		words[i] = shape | sum;
	}
	*ticks = sum;
	return i;
}

/* Returns the number of its words, or 0 if it is malformed. */
static size_t take_event(struct decoder *decoder, u32 slot, u32 step, u32 *ticks, u64 *words,
			 size_t room)
{
	struct shape_cache *cache = &decoder->cache;
	size_t count;
	u64 miss = 0;

	if (slot == STREAM_ESCAPE) {
		if (!take(&decoder->streams[STREAM_MISSES], &miss, SHAPE_BYTES))
			return 0;
		slot = shape_slot(miss);
		cache->shapes[slot] = miss << EVENT_TICK_BITS;
	}
	if (step == STREAM_ESCAPE && !take(&decoder->streams[STREAM_LEAPS], &step, LEAP_BYTES))
		return 0;
	*ticks = event_ticks(*ticks + step);
	words[0] = cache->shapes[slot] | *ticks;
	count = MIN((size_t)event_words(words[0]), room);
	return count == 1 || take_words(decoder, cache->words[slot], words + 1, count - 1) ? count
											   : 0;
}

static bool take_events(struct decoder *decoder, u64 *word, const u64 *end)
{
	struct stream *streams = decoder->streams;
	const u8 *shapes = streams[STREAM_SHAPES].at, *steps = streams[STREAM_STEPS].at;
	size_t available = stream_left(&streams[STREAM_SHAPES]), used = 0;
	u32 ticks = 0;

	while (word < end) {
		size_t count =
			take_short_events(&decoder->cache, shapes + used, steps + used, word,
					  MIN((size_t)(end - word), available - used), &ticks);

		used += count;
		word += count;
		if (word == end || used == available)
			break;
		count = take_event(decoder, shapes[used], steps[used], &ticks, word, end - word);
		if (!count)
			return false;
		used++;
		word += count;
	}
	streams[STREAM_SHAPES].at += used;
	streams[STREAM_STEPS].at += used;
	return word == end;
}

static bool take_records(struct decoder *decoder, u64 *word, const u64 *end)
{
	struct stream *stream = &decoder->streams[STREAM_RECORDS];
	u64 time = 0;

	while (word < end) {
		struct record *record = (struct record *)word;
		size_t fixed;

		if (end - word < 2 || !take(stream, record, 8) || record->words < 2 ||
		    record->words > end - word ||
		    !take_time(&decoder->streams[STREAM_TIMES], &time))
			return false;
		record->time = time;
		fixed = record__as_batch(record) ? sizeof(struct record_batch)
						 : record__size(record);
		if (!take(stream, record + 1, fixed - sizeof(*record)) ||
		    !take_events(decoder, word + fixed / 8, word + record->words))
			return false;
		word += record->words;
	}
	return true;
}

static bool decompress_streams(struct decoder *decoder, const struct chunk *chunk)
{
	bool has_widths = chunk->header.codec == CODEC_RECORDS;
	u32 sizes[STREAM_KINDS] = {};
	size_t total = 0, table_size = (has_widths ? STREAM_KINDS : STREAM_WIDTHS) * sizeof(*sizes);
	const u8 *at;

	if (chunk->header.stored_size < table_size)
		return false;
	memcpy(sizes, chunk->payload, table_size);
	for (int i = 0; i < STREAM_KINDS; i++)
		total += sizes[i];
	/* At worst a word becomes ten bytes. */
	if (total > (size_t)chunk->header.size * 2 || sizes[STREAM_SHAPES] != sizes[STREAM_STEPS])
		return false;
	/* take_words() reads an event's words first, and then checks that they were there. */
	vec_reserve(&decoder->bytes, total + sizeof(*decoder->cache.words));
	if (ZSTD_decompressDCtx(decoder->context, decoder->bytes.items, total,
				(const u8 *)chunk->payload + table_size,
				chunk->header.stored_size - table_size) != total)
		return false;
	at = decoder->bytes.items;
	for (int i = 0; i < STREAM_KINDS; at += sizes[i++])
		decoder->streams[i] = (struct stream){ at, at + sizes[i] };
	memset(&decoder->cache, 0, sizeof(decoder->cache));
	decoder->cache.shapes[STREAM_ESCAPE] = FIRST_LONG_SHAPE;
	decoder->narrowed_words = has_widths ? NARROWED_WORDS : 0;
	return true;
}

bool decoder__decode(struct decoder *decoder, const struct chunk *chunk, u64 *words,
		     struct record_cursor *cursor)
{
	const struct chunk_header *header = &chunk->header;

	*cursor = (struct record_cursor){ words, words + header->size / 8 };
	if (header->size % 8)
		return false;
	if (header->codec == CODEC_RECORDS || header->codec == CODEC_WHOLE_WORDS)
		return decompress_streams(decoder, chunk) &&
		       take_records(decoder, words, cursor->end);
	if (header->codec != CODEC_PLAIN || header->size != header->stored_size)
		return false;
	memcpy(words, chunk->payload, header->size);
	return true;
}
