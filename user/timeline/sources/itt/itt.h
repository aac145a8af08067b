/* SPDX-License-Identifier: BSD-3-Clause */
/* The source of ITT's events. They come in batches, which interleave with other records. */
#pragma once

#include "timeline/order/batch_cursor.h"
#include "timeline/sources/source.h"

extern const struct source_type itt_source;

/* Plays the events up to and at `until`, and at least one if there is one. */
void itt__play_events(struct source *source, struct batch_cursor *cursor, s64 until);
/* Whether every name that the batch's events use has arrived. */
bool itt__can_name_events(struct source *source, const struct batch_cursor *cursor);
/* For a sweep, with a batch that has begun to play. */
void itt__keep_batch(const struct batch_cursor *cursor);

bool itt__has_image(const struct source *source, u32 pid, u32 number);
bool itt__lacks_names(const struct source *source, u32 pid, u32 number);
