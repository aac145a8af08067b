// SPDX-License-Identifier: BSD-3-Clause
#include <zstd.h>

#include "store/codec.h"
#include "store/streams.h"
#include "util/vec.h"

#define USUAL_LEVEL 1
/* Below zero zstd has no entropy coder, and this far down it hardly looks for matches. */
#define HURRIED_LEVEL (-50)

struct encoder {
	byte_vec streams[STREAM_KINDS];
	struct shape_cache cache;
	u64 last_time;
	size_t size;
	bool is_hurried;
	byte_vec payload;
};

struct encoder *encoder__new(void)
{
	return xcalloc(1, sizeof(struct encoder));
}

void encoder__free(struct encoder *encoder)
{
	if (!encoder)
		return;
	for (int i = 0; i < STREAM_KINDS; i++)
		vec_free(&encoder->streams[i]);
	vec_free(&encoder->payload);
	free(encoder);
}

/* Makes room for `size` more bytes, and a word of slack so that short values go in one store. */
static u8 *stream_end(byte_vec *stream, size_t size)
{
	vec_reserve(stream, stream->count + size + 8);
	return stream->items + stream->count;
}

static void add_time(struct encoder *encoder, u64 time)
{
	byte_vec *stream = &encoder->streams[STREAM_TIMES];
	u64 delta = time - encoder->last_time, zigzag = delta << 1 ^ -(delta >> 63);
	u8 *at = stream_end(stream, 10);

	for (; zigzag >= 0x80; zigzag >>= 7)
		*at++ = zigzag | 0x80;
	*at++ = zigzag;
	stream->count = at - stream->items;
	encoder->last_time = time;
}

/* Ids, names and counts mostly differ from the last of their kind in the low bytes alone. */
static inline u8 *add_words(u8 *payloads, u8 *widths, u64 *last, const u64 *words, size_t count)
{
	size_t narrowed = MIN(count, (size_t)NARROWED_WORDS);

	for (size_t i = 0; i < narrowed; i++) {
		u64 word = words[i], change = word ^ last[i];
		u32 width = change ? 8 - __builtin_clzll(change) / 8 : 0;

		last[i] = word;
		widths[i] = width;
		memcpy(payloads, &word, 8);
		payloads += width;
	}
	return count > narrowed ? mempcpy(payloads, words + narrowed, (count - narrowed) * 8)
				: payloads;
}

static void add_events(struct encoder *encoder, const u64 *word, size_t count)
{
	byte_vec *streams = encoder->streams;
	u8 *shapes = stream_end(&streams[STREAM_SHAPES], count);
	u8 *misses = stream_end(&streams[STREAM_MISSES], count * SHAPE_BYTES);
	u8 *steps = stream_end(&streams[STREAM_STEPS], count);
	u8 *leaps = stream_end(&streams[STREAM_LEAPS], count * LEAP_BYTES);
	u8 *payloads = stream_end(&streams[STREAM_PAYLOADS], count * 8);
	u8 *widths = stream_end(&streams[STREAM_WIDTHS], count);
	const u64 *end = word + count;
	u32 last_ticks = 0;

	while (word < end) {
		u64 first = *word++, shape = first >> EVENT_TICK_BITS;
		u32 slot = shape_slot(shape), step = event_ticks(first - last_ticks);
		u64 *last = encoder->cache.words[slot];
		size_t more;

		last_ticks = event_ticks(first);
		if (unlikely(encoder->cache.shapes[slot] != shape)) {
			encoder->cache.shapes[slot] = shape;
			memcpy(misses, &shape, sizeof(shape));
			misses += SHAPE_BYTES;
			slot = STREAM_ESCAPE;
		}
		if (unlikely(step >= STREAM_ESCAPE)) {
			memcpy(leaps, &step, sizeof(step));
			leaps += LEAP_BYTES;
			step = STREAM_ESCAPE;
		}
		*shapes++ = slot;
		*steps++ = step;
		if (likely(event_op(first) < OP_FIRST_LONG))
			continue;
		more = MIN((size_t)event_words(first) - 1, (size_t)(end - word));
		payloads = add_words(payloads, widths, last, word, more);
		widths += MIN(more, (size_t)NARROWED_WORDS);
		word += more;
	}
	streams[STREAM_SHAPES].count = shapes - streams[STREAM_SHAPES].items;
	streams[STREAM_MISSES].count = misses - streams[STREAM_MISSES].items;
	streams[STREAM_STEPS].count = steps - streams[STREAM_STEPS].items;
	streams[STREAM_LEAPS].count = leaps - streams[STREAM_LEAPS].items;
	streams[STREAM_PAYLOADS].count = payloads - streams[STREAM_PAYLOADS].items;
	streams[STREAM_WIDTHS].count = widths - streams[STREAM_WIDTHS].items;
}

void encoder__add(struct encoder *encoder, const struct record *record)
{
	const struct record_batch *batch = record__as_batch(record);
	size_t body = (batch ? sizeof(*batch) : record__size(record)) - sizeof(*record);
	byte_vec *stream = &encoder->streams[STREAM_RECORDS];
	u8 *at = stream_end(stream, 8 + body);

	memcpy(at, record, 8);
	memcpy(at + 8, record + 1, body);
	stream->count += 8 + body;
	add_time(encoder, record->time);
	if (batch)
		add_events(encoder, batch->words, record_batch__words(batch));
	encoder->size += record__size(record);
}

size_t encoder__size(const struct encoder *encoder)
{
	return encoder->size;
}

void encoder__set_hurry(struct encoder *encoder, bool on)
{
	encoder->is_hurried = on;
}

/* One for each thread that encodes, since a machine can have hundreds of encoders. */
static __thread ZSTD_CCtx *context;

void encoder__leave_thread(void)
{
	ZSTD_freeCCtx(context);
	context = NULL;
}

static ZSTD_CCtx *compressor(int level)
{
	context = context ?: ZSTD_createCCtx();
	if (!context)
		out_of_memory();
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
	/* Short matches in the noise of the steps cost time both ways, and save nothing. */
	ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, 7);
	return context;
}

/* With a frame that zstd skips. */
static void pad_payload(byte_vec *payload, size_t least)
{
	u32 frame[] = { ZSTD_MAGIC_SKIPPABLE_START, least - payload->count };

	vec_append(payload, frame, sizeof(frame));
	memset(stream_end(payload, frame[1]), 0, frame[1]);
	payload->count += frame[1];
}

void encoder__finish(struct encoder *encoder, struct chunk *chunk)
{
	ZSTD_CCtx *zstd = compressor(encoder->is_hurried ? HURRIED_LEVEL : USUAL_LEVEL);
	byte_vec *payload = &encoder->payload;
	u32 sizes[STREAM_KINDS];

	for (int i = 0; i < STREAM_KINDS; i++)
		sizes[i] = encoder->streams[i].count;
	payload->count = 0;
	vec_append(payload, sizes, sizeof(sizes));
	for (int i = 0; i < STREAM_KINDS; i++) {
		size_t room = ZSTD_compressBound(sizes[i]), size;

		if (!sizes[i])
			continue;
		size = ZSTD_compress2(zstd, stream_end(payload, room), room,
				      encoder->streams[i].items, sizes[i]);
		if (ZSTD_isError(size))
			out_of_memory(); /* the one way to fail, given that much room */
		payload->count += size;
		encoder->streams[i].count = 0;
	}
	if (payload->count < least_stored_size(encoder->size))
		pad_payload(payload, least_stored_size(encoder->size));
	chunk->header.codec = CODEC_RECORDS;
	chunk->header.size = encoder->size;
	chunk->header.stored_size = payload->count;
	chunk->payload = payload->items;
	memset(&encoder->cache, 0, sizeof(encoder->cache));
	encoder->last_time = 0;
	encoder->size = 0;
}
