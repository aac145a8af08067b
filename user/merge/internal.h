/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The parts of a merge, in the order of its passes: input.c reads facts and clock points, align.c
 * finds each input's host and times, runs.c notes which events of which threads it has, and
 * rewrite.c renumbers its records. The kernel's events then pass through repeats.c,
 * which leaves probed calls to calls.c.
 */
#pragma once

#include "merge/fit.h"
#include "merge/spending.h"
#include "store/builder.h"
#include "store/reader.h"
#include "timeline/model/clock.h"
#include "timeline/sources/tracepoint_formats.h"
#include "util/map.h"

/* One boot of one machine, as one pid namespace sees it. */
struct boot {
	const struct input *first;
	clock_point_vec points; /* of all its inputs */
	enum clock_name clock;	/* what its inputs are aligned to */
	s64 shift;		/* from that clock to the merged trace's */
	u32 number;
	u32 first_cpu, cpus;
};

/* Inputs that saw the same table of names share one number for it. */
struct image_number {
	struct image_number *same_as;
	u32 number;
};

struct input {
	const char *name;
	struct trace_reader *reader;
	struct spending *spending; /* the merger's */
	struct clock_evidence evidence;
	byte_vec facts;
	clock_point_vec points; /* none unless it tells all the clocks */
	u64 start, end;		/* on its own clock */
	u64 fingerprint;
	u32 rank; /* of two copies of an event, the one with the lower rank is kept */

	struct boot *boot;
	/*
	 * The parts and dumps of one recording all point at the first. Others point at themselves.
	 */
	const struct input *recording;
	bool has_siblings;
	s64 merged_start, merged_end;
	s64 earliest, latest; /* the same, widened to all its ITT events and samples */
	struct time_map to_boot, from_raw;
	struct fit fit; /* all zero on a shared clock */

	struct map images;	  /* by pid and image */
	struct map targets;	  /* by pid */
	struct map turns;	  /* of coverage.c, by tid */
	VEC(u32) running;	  /* by CPU: the thread that its last switch put there */
	u32 frame_ids, stack_ids; /* the highest that it uses */
	u32 frame_base, stack_base;
	u32 cpus;
	bool has_switches;
	bool has_kernel_events;
	bool is_damaged;
	u64 repeated_events, repeated_records;
};

struct merger {
	VEC(struct input *) inputs; /* as they were named, and after align.c by rank */
	VEC(struct boot *) boots;
	struct time_map to_raw;		/* from the merged trace's clock */
	struct map threads;		/* of runs.c */
	struct tracepoints tracepoints; /* the formats of all inputs */
	u32 last_image;
	u32 sample_hz;
	struct spending spending;
};

/* input.c */
/* Sets `opened` even if it fails. */
int input__open(const char *path, struct spending *spending, struct input **opened);
void input__free(struct input *input);
/* The last value of a key such as "name=", or "". */
const char *input__fact(const struct input *input, const char *key);

struct record_visitor {
	void *context;
	/* May change the record. */
	int (*record)(void *context, const struct chunk_header *header, struct record *record);
	int (*chunk_end)(void *context); /* may be NULL */
};

int input__visit(struct input *input, const struct record_visitor *visitor);

static inline s64 input__time(struct input *input, u64 own_time)
{
	s64 time = time_map__at(&input->to_boot, own_time) + input->boot->shift;

	return CLAMP(time, 1, TIME_MAX);
}

/* Inputs that only follow each other have no event in common, however alike two may be. */
static inline bool inputs_overlap(const struct input *a, const struct input *b)
{
	return a->merged_start < b->merged_end && b->merged_start < a->merged_end;
}

static inline u32 input__id(const struct input *input, u32 id)
{
	return id ? id + input->boot->number * IDS_PER_HOST : 0;
}

/* Its sequence numbers and name ids are the collector's, and so the same in every recording. */
static inline bool input__is_native(const struct input *input)
{
	return input->points.count;
}

/* align.c */
int merger__align(struct merger *merger);

/* repeats.c */
struct repeats;

/* A chunk's `source` is an index into the merger's inputs. Chunks must come by their start. */
struct repeats *repeats__new(struct merger *merger, struct chunk_sink out);
struct chunk_sink repeats__sink(struct repeats *repeats);
int repeats__finish(struct repeats *repeats);
void repeats__free(struct repeats *repeats);

/* rewrite.c: the kernel's events go to `kernel`, and all else to `out`. */
int merger__rewrite(struct merger *merger, struct input *input, struct chunk_sink out,
		    struct chunk_sink kernel);

/* coverage.c */
void input__note_switch(struct input *input, const struct record_switch *record, u32 cpu);
int merger__write_coverage(struct merger *merger, struct chunk_sink out);
/* "all", "target" or "none": whose scheduler states it has. */
const char *input__sched(const struct input *input);
/* 0 if it was not sampled. */
u32 input__sample_hz(const struct input *input);
