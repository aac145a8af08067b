/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Stores the events of any tracepoint, raw or as text. For the recorder and importers. Each
 * function returns what the builder returned.
 *
 * A format's id is a hash of its content, so a merge copies all three kinds of record as they are,
 * and renumbers nothing but `tid` and `pid`. A format may be defined any number of times.
 */
#pragma once

#include "store/builder.h"

/* Where and when an event happened. The CPU is that of the builder. */
struct tracepoint_origin {
	u64 time;
	u32 tid;
	u32 pid; /* 0 if unknown */
};

/* `format` is the text of events/SYSTEM/NAME/format. The builder makes chunks of definitions. */
int write_tracepoint_format(struct chunk_builder *definitions, const char *system, const char *name,
			    const char *format, u64 *id);
/* `data` is the kernel's record, from common_type on. */
int write_tracepoint(struct chunk_builder *events, struct tracepoint_origin origin, u64 format,
		     const void *data, size_t size);
/* For an event that is text already, and needs no definition. `system` is "" if it is unknown. */
int write_tracepoint_text(struct chunk_builder *events, struct tracepoint_origin origin,
			  const char *system, const char *name, const char *text);
