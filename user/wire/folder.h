/* SPDX-License-Identifier: BSD-3-Clause */
/* The files that a collector writes under INTEL_SEA_SAVE_TO. docs/file-format.md specifies them. */
#pragma once

#include "wire/record.h"

#define FOLDER_MAGIC "SEAFOLDR"
#define FOLDER_VERSION 1
#define FOLDER_CUT_PREFIX "cut-"
#define FOLDER_CUT_SIZE 128

/* IMAGE.process */
struct folder_process {
	char magic[8];
	u32 version;
	u32 clock; /* batch_clock */
	u32 pid;
	u32 parent_pid;
	char comm[COMM_SIZE];
	char boot_id[40];
	struct clock_point started;
	struct clock_point ended; /* at exit(); zeros otherwise */
	u64 lost;		  /* events that are in no file */
	u64 first_loss, last_loss;
	u64 stopped_at; /* the clock's reading when `error` stopped the recording, or 0 */
	u32 error;	/* an errno */
	u32 reserved;
	char facts[3896]; /* as in a host chunk */
};

/* IMAGE.PART.part: a stretch of time whose events are kept. A cut or the ring starts the next. */
struct folder_part {
	struct clock_point start;
	struct clock_point end; /* zeros while it lasts */
};

/* Besides this, blocks hold RECORD_BATCH, RECORD_THREAD_NAME and RECORD_EXISTS. */
#define FOLDER_RECORD_CLOCK 0x100

struct folder_clock {
	struct record head;
	struct clock_point point;
};

#define FOLDER_BLOCK_MAGIC 0x4b434f4c42414553 /* "SEABLOCK" */
/* Four full batches, and what goes with them. */
#define FOLDER_BLOCK_WORDS (4 * BATCH_WORDS + 128)

/* IMAGE.PART.LANE.events is a row of these, each without its unused words. */
struct folder_block {
	u64 magic;
	/* The lane's blocks before it (high half) and words in use: one store sets both. */
	u64 fill;
	u64 words[FOLDER_BLOCK_WORDS];
};

static inline u32 folder_block_number(u64 fill)
{
	return fill >> 32;
}

static inline u32 folder_block_words(u64 fill)
{
	return (u32)fill;
}

/* IMAGE.LANE.lane: mapped by one thread at a time, and holds all that is in no other file yet. */
struct folder_lane {
	struct batch batch; /* the very one that the thread appends to */
	u32 tid;	    /* 0 while no thread has the lane, and `batch` means nothing */
	u32 dropped;	    /* how much of the batch's count the blocks have told of */
	u64 sequence;	    /* the thread's events before those that the batch counts */
	/* These are the writer's notes. */
	u32 part;
	u32 name_version;
	u64 file_size;
	u64 next_point_at;
	char cut[FOLDER_CUT_SIZE];
	struct folder_block block;
};

/* The record for what the lane's batch holds, but for head.time, pid and image. */
static inline void folder_lane__describe(const struct folder_lane *lane,
					 struct record_batch *record)
{
	const struct batch_header *header = &lane->batch.header;
	u32 count = batch_fill_events(header->fill) - header->first_event;
	u32 words = count ? batch_fill_words(header->fill) : 0;

	*record = (struct record_batch){
		.head = { .kind = RECORD_BATCH,
			  .words = sizeof(struct record_batch) / 8 +
				   (words < BATCH_WORDS ? words : BATCH_WORDS),
			  .tid = lane->tid },
		.sequence = lane->sequence + header->first_event,
		.base = header->base,
		.count = count,
		.dropped = header->dropped - lane->dropped,
		.track = header->track,
		.clock = header->clock,
	};
}

_Static_assert(sizeof(struct folder_process) == 4096, "the layout is fixed");
_Static_assert(offsetof(struct folder_lane, block) == 16728, "the layout is fixed");
