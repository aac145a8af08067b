/* SPDX-License-Identifier: BSD-3-Clause */
/* What the two halves of CODEC_RECORDS agree on. docs/file-format.md specifies it. */
#pragma once

#include "wire/event.h"

enum stream_kind {
	STREAM_RECORDS,	 /* each record's words, but for its time and a batch's events */
	STREAM_TIMES,	 /* each record's time less the one before, as a zigzag varint */
	STREAM_SHAPES,	 /* for each event, where its first word less its ticks is in the cache */
	STREAM_MISSES,	 /* five bytes for each shape that is not in the cache */
	STREAM_STEPS,	 /* for each event, its ticks less those of the one before */
	STREAM_LEAPS,	 /* three bytes for each step that is too long for one */
	STREAM_PAYLOADS, /* each event's further words, or their low bytes */
	STREAM_WIDTHS,	 /* how many bytes; the rest are as in the slot's last event */
	STREAM_KINDS,
};

/* In STREAM_SHAPES and STREAM_STEPS: the value is in the next stream. */
#define STREAM_ESCAPE 255
#define SHAPE_BYTES 5
#define LEAP_BYTES 3
/* So many of an event's further words have a width. They hold two ids, or a name and a text. */
#define NARROWED_WORDS 8

/* Both halves keep one, and empty it for each chunk. */
struct shape_cache {
	u64 shapes[STREAM_ESCAPE + 1];
	u64 words[STREAM_ESCAPE][NARROWED_WORDS];
};

static inline u32 shape_slot(u64 shape)
{
	return (u32)(shape * 0x9e3779b97f4a7c15 >> 48) * STREAM_ESCAPE >> 16;
}
