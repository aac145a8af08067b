/* SPDX-License-Identifier: BSD-3-Clause */
/* What all importers have in common. */
#pragma once

#include "store/chunk.h"
#include "util/vec.h"

enum clock_name {
	CLOCK_NAME_UNKNOWN, /* ftrace's `local`, perf's own, or not stated */
	CLOCK_NAME_MONOTONIC,
	CLOCK_NAME_RAW,
	CLOCK_NAME_BOOT,
	CLOCK_NAME_REAL,
};

/* A reading of a known clock that stands in a recording, such as a time-sync marker. */
struct clock_mark {
	u64 time; /* on the recording's own clock */
	enum clock_name clock;
	u64 reading;	/* taken a little before `time` */
	u32 resolution; /* of the coarser of the two, in ns */
};

/* How a recording's times relate to the machine's clocks. All zero says that nothing is known. */
struct clock_evidence {
	enum clock_name clock;
	VEC(struct clock_mark) marks;
	bool is_unwanted; /* nothing will align the recording, so its times may be moved */
};

/* Readers take no later time. A clock that counts from 1970 is beyond it. */
#define LATEST_TIME (INT64_C(1) << 60)

/*
 * Hands the sink the chunks of a whole trace, in an order that needs a sorter. Their times are on
 * the recording's own clock, which `evidence` tells of. Messages say `name`, since `path` may be
 * that of an unpacked copy. Returns 0 or a negative errno.
 */
typedef int importer_fn(const char *path, const char *name, struct chunk_sink sink,
			struct clock_evidence *evidence);

#define START_SIZE (64 << 10)

/* Whether a file that starts with these bytes, up to START_SIZE of them, is of a format. */
typedef bool recognizer_fn(const u8 *start, size_t size);
