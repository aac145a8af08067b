/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A source turns records into the model's spans, stretches and points. One that stands on others
 * adds itself to the model's taps. To add a source, define one of these and list it in sources.c.
 */
#pragma once

#include "store/records.h"
#include "timeline/model/nodes.h"

#define KIND(kind) (UINT64_C(1) << RECORD_##kind)

/* The state of every source begins with this. */
struct source {
	struct model *model;
};

/* Any callback may be NULL. */
struct source_type {
	size_t size; /* of its state, which starts out zeroed */
	u64 kinds;   /* of the records that it takes */
	void (*init)(struct source *source);
	void (*deinit)(struct source *source);
	/* The record is whole. Definitions come ahead of their time, and with no CPU. */
	void (*play)(struct source *source, const struct record *record, u32 cpu);
	/* The trace or the range ends, and whatever stays open will be cut. */
	void (*finish)(struct source *source);
	/* A live timeline has come this far, even if no record has. */
	void (*expire)(struct source *source, s64 time);
	/* In a live timeline, after all that is alive has been kept: keep or forget the rest. */
	void (*sweep)(struct source *source);
};
