// SPDX-License-Identifier: BSD-3-Clause
#include <zstd.h>

#include "store/codec.h"
#include "store/streams.h"
#include "util/vec.h"

struct stream {
	const u8 *at;
	const u8 *end;
};

struct decoder {
	ZSTD_DCtx *context;
	byte_vec bytes;
	struct stream streams[STREAM_KINDS];
	u64 shapes[STREAM_ESCAPE];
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

static bool take_events(struct decoder *decoder, u64 *word, const u64 *end)
{
	struct stream *streams = decoder->streams;
	const u8 *shapes = streams[STREAM_SHAPES].at, *steps = streams[STREAM_STEPS].at;
	size_t available = stream_left(&streams[STREAM_SHAPES]), used = 0;
	u32 ticks = 0;

	for (; word < end && used < available; used++) {
		u32 step = steps[used];
		size_t more;
		u64 shape;

		if (likely(shapes[used] != STREAM_ESCAPE)) {
			shape = decoder->shapes[shapes[used]];
		} else {
			u64 miss = 0;

			if (!take(&streams[STREAM_MISSES], &miss, SHAPE_BYTES))
				return false;
			shape = decoder->shapes[shape_slot(miss)] = miss;
		}
		if (unlikely(step == STREAM_ESCAPE)) {
			u32 leap = 0;

			if (!take(&streams[STREAM_LEAPS], &leap, LEAP_BYTES))
				return false;
			step = leap;
		}
		ticks = event_ticks(ticks + step);
		shape <<= EVENT_TICK_BITS;
		*word++ = shape | ticks;
		if (likely(event_op(shape) < OP_FIRST_LONG))
			continue;
		more = MIN((size_t)event_words(shape) - 1, (size_t)(end - word));
		if (!take(&streams[STREAM_PAYLOADS], word, more * 8))
			return false;
		word += more;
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
	u32 sizes[STREAM_KINDS];
	size_t total = 0;
	const u8 *at;

	if (chunk->header.stored_size < sizeof(sizes))
		return false;
	memcpy(sizes, chunk->payload, sizeof(sizes));
	for (int i = 0; i < STREAM_KINDS; i++)
		total += sizes[i];
	/* At worst a word becomes ten bytes. */
	if (total > (size_t)chunk->header.size * 2 || sizes[STREAM_SHAPES] != sizes[STREAM_STEPS])
		return false;
	vec_reserve(&decoder->bytes, total + 1);
	if (ZSTD_decompressDCtx(decoder->context, decoder->bytes.items, total,
				(const u8 *)chunk->payload + sizeof(sizes),
				chunk->header.stored_size - sizeof(sizes)) != total)
		return false;
	at = decoder->bytes.items;
	for (int i = 0; i < STREAM_KINDS; at += sizes[i++])
		decoder->streams[i] = (struct stream){ at, at + sizes[i] };
	memset(decoder->shapes, 0, sizeof(decoder->shapes));
	return true;
}

bool decoder__decode(struct decoder *decoder, const struct chunk *chunk, u64 *words,
		     struct record_cursor *cursor)
{
	const struct chunk_header *header = &chunk->header;

	*cursor = (struct record_cursor){ words, words + header->size / 8 };
	if (header->size % 8)
		return false;
	if (header->codec == CODEC_RECORDS)
		return decompress_streams(decoder, chunk) &&
		       take_records(decoder, words, cursor->end);
	if (header->codec != CODEC_PLAIN || header->size != header->stored_size)
		return false;
	memcpy(words, chunk->payload, header->size);
	return true;
}
