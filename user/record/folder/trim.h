/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A collector that writes to a folder does not know when a recording ends, or whom it is of. This
 * takes an importer's chunks, and passes on and counts what belongs to the recording.
 */
#pragma once

#include "record/session/tally.h"
#include "store/codec.h"
#include "util/vec.h"

/* The caller sets the first five and zeroes the rest. */
struct trim {
	struct chunk_sink sink;
	struct tally *tally;
	struct clock_point end;
	u32 only_pid;	    /* or 0 */
	bool knows_threads; /* from their forks, so that a description would make a second one */
	struct decoder *decoder;
	VEC(u64) words;
};

struct chunk_sink trim__sink(struct trim *trim);
void trim__deinit(struct trim *trim);
