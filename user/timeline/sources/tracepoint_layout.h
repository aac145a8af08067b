/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Decodes a tracepoint's records by its format. Both are untrusted. libtraceevent runs a format's
 * `print fmt` without checking offsets or divisors, so it is given only the fields, once they have
 * been checked.
 */
#pragma once

#include "timeline/model.h"

struct tracepoint_layout;

/* Fields that make no sense are left out. */
struct tracepoint_layout *tracepoint_layout__new(const char *format);
void tracepoint_layout__free(struct tracepoint_layout *layout);

/*
 * Sets the event's fields, which last until the next call and point into `data`. Returns false if
 * one lay outside the record, and was left out.
 */
bool tracepoint_layout__decode(struct tracepoint_layout *layout, const u8 *data, size_t size,
			       struct tracepoint_event *event);
