/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * CODEC_RECORDS. Records are dealt into streams of like things, and each stream is compressed with
 * zstd. A task's begin or end is two bytes before zstd sees it, which makes the file both smaller
 * and quicker to write than compressing the words would. Any bytes come back unchanged.
 */
#pragma once

#include "store/chunk.h"
#include "store/records.h"

struct encoder;

struct encoder *encoder__new(void);
void encoder__free(struct encoder *encoder);
/* The record must be at least as long as its head. */
void encoder__add(struct encoder *encoder, const struct record *record);
/* Bytes of records since the last finish. */
size_t encoder__size(const struct encoder *encoder);
/* Sets the chunk's codec, sizes and payload, which lasts until the encoder is next used. */
void encoder__finish(struct encoder *encoder, struct chunk *chunk);
/* In a hurry, finishing takes a fraction of the time and makes a bigger chunk. */
void encoder__set_hurry(struct encoder *encoder, bool on);
/* Frees what the calling thread has kept for finishing. */
void encoder__leave_thread(void);

struct decoder;

struct decoder *decoder__new(void);
void decoder__free(struct decoder *decoder);
/*
 * Decodes a chunk of records into `words`, which has room for header.size bytes, and points the
 * cursor at them. Returns false if the payload is malformed or its codec unknown.
 */
bool decoder__decode(struct decoder *decoder, const struct chunk *chunk, u64 *words,
		     struct record_cursor *cursor);
