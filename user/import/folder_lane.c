// SPDX-License-Identifier: BSD-3-Clause
/* Turns a lane's blocks, and the batch that was still open, into chunks of events. */
#include "import/folder_import.h"
#include "util/file.h"
#include "wire/event.h"

/* Covers the error in reading two clocks at once. */
#define TIME_MARGIN NS_PER_US
#define BLOCK_HEAD_SIZE offsetof(struct folder_block, words)

struct lane_reader {
	struct folder_import *import;
	struct clock_point point; /* the latest so far */
	/* The latest batch, which the open one repeats if the process died while closing it. */
	u32 last_tid;
	u64 last_sequence;
	u64 last_time; /* of any record */
	u32 blocks;    /* read from files of events */
	struct folder_lane lane;
	struct folder_block block;
	u64 record[sizeof(struct record_batch) / 8 + BATCH_WORDS];
};

static u64 reading_of(const struct folder_import *import, const struct clock_point *point)
{
	return import->process.clock == BATCH_CLOCK_COUNTER ? point->counter : point->monotonic;
}

/* A time that is a little before (-1) or after (1) a reading of the process's clock. */
static u64 estimate(const struct lane_reader *reader, u64 reading, int side)
{
	const struct clock_point *first = &reader->import->process.started, *last = &reader->point;
	double ns = (double)(s64)(reading - last->counter);

	if (reader->import->process.clock != BATCH_CLOCK_COUNTER)
		return reading;
	if (last->counter > first->counter)
		ns *= (double)(last->monotonic - first->monotonic) /
		      (double)(last->counter - first->counter);
	ns += side * ((ns < 0 ? -ns : ns) / 256 + TIME_MARGIN);
	return last->monotonic + (s64)CLAMP(ns, -1e18, 1e18);
}

/* The first window that ends after the reading, or NULL. */
static const struct folder_part *find_window(const struct folder_import *import, u64 reading)
{
	size_t low = 0, high = import->windows.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		u64 end = reading_of(import, &import->windows.items[middle].end);

		if (end && end <= reading)
			low = middle + 1;
		else
			high = middle;
	}
	return low < import->windows.count ? &import->windows.items[low] : NULL;
}

/* Walks the events of a batch. */
struct walk {
	const struct record_batch *batch;
	u32 at, words;
	u32 events, track;
	u64 last;
};

static u64 walk__reading(const struct walk *walk)
{
	return walk->batch->base +
	       (walk->at < walk->words ? event_ticks(walk->batch->words[walk->at]) : 0);
}

static void walk__until(struct walk *walk, u64 reading)
{
	while (walk->at < walk->words && walk__reading(walk) < reading) {
		const u64 *event = &walk->batch->words[walk->at];
		u32 words = MIN(event_words(*event), walk->words - walk->at);

		if (event_op(*event) == OP_TRACK && words > 1)
			walk->track = (u32)event[1];
		walk->last = walk__reading(walk);
		walk->at += words;
		walk->events++;
	}
}

/* Adds the events from `from` up to `to`. */
static int add_run(struct lane_reader *reader, const struct walk *from, const struct walk *to,
		   const struct folder_part *window)
{
	struct record_batch *record = (struct record_batch *)reader->record;
	struct folder_import *import = reader->import;

	*record = *from->batch;
	record->head.words = sizeof(*record) / 8 + to->at - from->at;
	if (window->end.monotonic)
		record->head.time = MIN(record->head.time, window->end.monotonic);
	record->pid = import->process.pid;
	record->image = import->image;
	record->sequence += from->events;
	record->count = to->events - from->events;
	record->dropped = to->at == to->words ? record->dropped : 0;
	record->track = from->track;
	memcpy(record->words, &from->batch->words[from->at], (size_t)(to->at - from->at) * 8);
	/* The clock is read for a process's first event before the folder is made. */
	if (record->count && walk__reading(from) < reading_of(import, &import->process.started))
		import->start = MIN(import->start, estimate(reader, walk__reading(from), -1));
	import->end = MAX(import->end, record->head.time);
	return chunk_builder__add(&import->events, &record->head);
}

static int add_batch(struct lane_reader *reader, const struct record_batch *batch)
{
	struct walk walk = { .batch = batch,
			     .words = record_batch__words(batch),
			     .track = batch->track };
	const struct folder_import *import = reader->import;
	const struct folder_part *window;
	int err = 0;

	reader->last_tid = batch->count ? batch->head.tid : 0;
	reader->last_sequence = batch->sequence;
	while (!err && (window = find_window(import, walk__reading(&walk)))) {
		u32 before = walk.at;
		struct walk from;

		walk__until(&walk, reading_of(import, &window->start));
		from = walk;
		walk__until(&walk, reading_of(import, &window->end) ?: UINT64_MAX);
		if (walk.at > from.at || !walk.words)
			err = add_run(reader, &from, &walk, window);
		if (walk.at == walk.words || walk.at == before)
			break;
	}
	return err;
}

/* Names hold from whenever they were given, so one from outside the windows is moved into them. */
static int add_name(struct lane_reader *reader, u32 tid, u64 time, const char *text)
{
	struct folder_import *import = reader->import;
	const struct folder_part *first = import->windows.items;
	const struct folder_part *last = &first[import->windows.count - 1];
	struct record_thread_name name = { .head = { RECORD_HEAD(RECORD_THREAD_NAME, name), tid },
					   .pid = import->process.pid };

	name.head.time = CLAMP(time, first->start.monotonic, last->end.monotonic ?: UINT64_MAX);
	memcpy(name.name, text, sizeof(name.name));
	return chunk_builder__add(&import->events, &name.head);
}

static int add_record(struct lane_reader *reader, const struct record *record)
{
	const struct record_thread_name *name = record__as(record, struct record_thread_name);
	const struct folder_clock *clock = record__as(record, struct folder_clock);
	const struct record_task *task = record__as(record, struct record_task);
	const struct record_batch *batch = record__as_batch(record);

	reader->last_time = MAX(reader->last_time, record->time);
	if (batch)
		return record_batch__words(batch) <= BATCH_WORDS ? add_batch(reader, batch) : 0;
	if (record->kind == RECORD_THREAD_NAME && name)
		return add_name(reader, record->tid, record->time, name->name);
	if (record->kind == RECORD_EXISTS && task)
		return folder_import__add_thread(reader->import, record->tid, task->comm);
	if (record->kind == FOLDER_RECORD_CLOCK && clock) {
		reader->point = clock->point;
		folder_import__add_point(reader->import, &clock->point);
	}
	return 0;
}

static bool block_is_valid(const struct folder_block *block)
{
	return block->magic == FOLDER_BLOCK_MAGIC &&
	       folder_block_words(block->fill) <= FOLDER_BLOCK_WORDS;
}

static int add_block(struct lane_reader *reader, const struct folder_block *block, const char *path)
{
	struct record_cursor cursor = { block->words,
					block->words + folder_block_words(block->fill) };
	const struct record *record;
	int err = 0;

	while (!err && (record = record_cursor__next(&cursor)))
		err = add_record(reader, record);
	if (!err && cursor.at != cursor.end)
		folder_import__damaged(reader->import, path, "a record is malformed");
	return err;
}

/* The offset of the next thing that looks like a block, or -1. */
static off_t find_block(struct lane_reader *reader, int fd, off_t offset)
{
	ssize_t size;

	while ((size = pread_fully(fd, reader->record, sizeof(reader->record), offset)) >= 8) {
		for (ssize_t i = 0; i < size / 8; i++)
			if (reader->record[i] == FOLDER_BLOCK_MAGIC)
				return offset + i * 8;
		offset += size;
	}
	return -1;
}

/* Blocks from `open_block` on are left out: the lane has the first, which may be half written. */
static int add_events_file(struct lane_reader *reader, const char *path, u64 open_block)
{
	struct folder_block *block = &reader->block;
	int fd = open_regular_file(path), err = 0;
	const char *fault = fd < 0 && fd != -ENOENT ? strerror(-fd) : NULL;

	for (off_t offset = 0; fd >= 0 && !err && offset >= 0;) {
		ssize_t size = pread_fully(fd, block, sizeof(*block), offset), needed;

		if (size < 0)
			fault = strerror((int)-size);
		if (size < (ssize_t)BLOCK_HEAD_SIZE)
			break;
		needed = (ssize_t)(BLOCK_HEAD_SIZE + folder_block_words(block->fill) * 8UL);
		if (block_is_valid(block) && folder_block_number(block->fill) >= open_block)
			break;
		if (!block_is_valid(block) || size < needed) {
			fault = "a block is malformed or cut off";
			offset = find_block(reader, fd, offset + 8);
			continue;
		}
		err = add_block(reader, block, path);
		offset += needed;
		reader->blocks++;
	}
	if (fault)
		folder_import__damaged(reader->import, path, fault);
	close_fd(&fd);
	return err;
}

static int add_open_batch(struct lane_reader *reader)
{
	/* The block's words are free by now, and a record is to lie in one piece. */
	struct record_batch *batch = (struct record_batch *)reader->block.words;
	const struct folder_lane *lane = &reader->lane;
	struct folder_import *import = reader->import;
	u64 stopped_at = import->process.stopped_at;
	struct walk walk = { .batch = batch };
	int err = 0;

	folder_lane__describe(lane, batch);
	walk.words = record_batch__words(batch);
	memcpy(batch->words, lane->batch.words, (size_t)walk.words * 8);
	walk__until(&walk, UINT64_MAX);
	/* Batches play in this order, and an end is timed before it closes the batch in its way. */
	batch->head.time = MAX(reader->last_time, walk.words ? estimate(reader, walk.last, 1) : 0);
	if (lane->batch.header.name_version)
		err = add_name(reader, lane->tid, batch->head.time, lane->batch.thread_name);
	if (err || (!batch->count && !batch->dropped) ||
	    (lane->tid == reader->last_tid && batch->sequence == reader->last_sequence))
		return err;
	if (!stopped_at || batch->base < stopped_at)
		return add_batch(reader, batch);
	import->lost += (u64)batch->count + batch->dropped;
	return 0;
}

static bool keeps_every_part(const struct folder_import *import)
{
	return !import->windows.items->start.monotonic && !import->windows.items->end.monotonic;
}

int folder_import__add_lane(struct folder_import *import, const struct folder_file *files,
			    size_t count)
{
	struct lane_reader *reader = xcalloc(1, sizeof(*reader));
	const struct folder_lane *lane = &reader->lane;
	bool has_lane = false;
	int err = 0;

	reader->import = import;
	reader->point = import->process.started;
	/* First, so that a process that still runs can only have added to the other files. */
	if (files->kind != FILE_LANE)
		folder_import__damaged(import, files->path, "its lane is missing");
	else if (count > 1 || !import->process.error)
		has_lane = folder_import__read(import, files->path, &reader->lane, sizeof(*lane));
	else /* A full disk may have kept it from being made. */
		has_lane = read_start_of_file(files->path, &reader->lane, sizeof(*lane)) ==
			   sizeof(*lane);
	if (has_lane && !block_is_valid(&lane->block)) {
		if (lane->block.magic || count > 1)
			folder_import__damaged(import, files->path, "its block is malformed");
		has_lane = false;
	}
	for (size_t i = 0; !err && i < count; i++)
		if (files[i].kind == FILE_EVENTS)
			err = add_events_file(reader, files[i].path,
					      has_lane ? folder_block_number(lane->block.fill)
						       : UINT64_MAX);
	if (!err && has_lane && !import->is_damaged && keeps_every_part(import) &&
	    reader->blocks < folder_block_number(lane->block.fill))
		folder_import__damaged(import, files->path, "some of its events are missing");
	if (!err && has_lane)
		err = add_block(reader, &lane->block, files->path);
	if (!err && has_lane && lane->tid)
		err = add_open_batch(reader);
	free(reader);
	return err ?: chunk_builder__flush(&import->events);
}
