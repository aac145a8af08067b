// SPDX-License-Identifier: BSD-3-Clause
#include "collector/lane.h"

#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "collector/emit.h"
#include "collector/files.h"
#include "collector/memory.h"

/* Clock points come at doubling ages, until they are this far apart. */
#define MAX_POINT_GAP_NS 100000000
#define RETRY_NS 10000000

static bool write_block(struct thread_buffer *buffer)
{
	struct shelter shelter;
	int err;

	shelter__enter(&shelter);
	err = folder__write_block(buffer->lane.folder, buffer->lane.number, &buffer->file);
	shelter__leave(&shelter);
	return !err;
}

/* Adds a record to the block: `size` bytes at `record`, and the rest from `tail`. */
static bool stage(struct thread_buffer *buffer, const struct record *record, size_t size,
		  const void *tail)
{
	struct folder_block *block = &buffer->file.block;
	char *place;

	if ((u64)folder_block_words(block->fill) + record->words > FOLDER_BLOCK_WORDS &&
	    (folder__is_stopped(buffer->lane.folder) || !write_block(buffer)))
		return false;
	place = (char *)&block->words[folder_block_words(block->fill)];
	memcpy(place, record, size);
	if (tail)
		memcpy(place + size, tail, (size_t)record->words * 8 - size);
	__atomic_store_n(&block->fill, block->fill + record->words, __ATOMIC_RELEASE);
	in_program_order();
	return true;
}

static void stage_thread(struct thread_buffer *buffer)
{
	struct record_task task = { .head = { RECORD_HEAD(RECORD_EXISTS, task),
					      .tid = buffer->file.tid } };

	prctl(PR_GET_NAME, task.comm);
	stage(buffer, &task.head, sizeof(task), NULL);
}

static void stage_clock_point(struct thread_buffer *buffer)
{
	struct folder_clock clock = { .head = { RECORD_HEAD(FOLDER_RECORD_CLOCK, clock) },
				      .point = read_all_clocks() };
	u64 age = folder__age(buffer->lane.folder, clock.point.monotonic);

	clock.head.time = clock.point.monotonic;
	if (stage(buffer, &clock.head, sizeof(clock), NULL))
		buffer->file.next_point_at =
			clock.head.time + (age < MAX_POINT_GAP_NS ? age : MAX_POINT_GAP_NS);
}

static void stage_name(struct thread_buffer *buffer, u64 now)
{
	struct record_thread_name name = { .head = { RECORD_HEAD(RECORD_THREAD_NAME, name),
						     .tid = buffer->file.tid, .time = now } };
	u16 version = buffer->batch.header.name_version;

	if (stage(buffer, &name.head, offsetof(struct record_thread_name, name),
		  buffer->batch.thread_name))
		buffer->file.name_version = version;
}

void lane__save_batch(struct thread_buffer *buffer)
{
	struct folder_lane *file = &buffer->file;
	struct record_batch record;
	struct folder *folder = buffer->lane.folder;
	u64 lost = 0;

	folder_lane__describe(file, &record);
	record.head.time = read_clock(CLOCK_MONOTONIC);
	if (file->name_version != file->batch.header.name_version)
		stage_name(buffer, record.head.time);
	if ((record.count || record.dropped) &&
	    (folder__had_stopped_by(folder, record.base) ||
	     !stage(buffer, &record.head, sizeof(record), file->batch.words)))
		lost = (u64)record.count + record.dropped;
	file->dropped += record.dropped;
	folder__count_loss(folder, lost);
}

/* Puts `memory` where the batch is, in one step, since a recorder may read it at any moment. */
static bool move_batch(struct thread_buffer *buffer, struct folder_lane *memory)
{
	memcpy(&memory->batch, &buffer->batch, offsetof(struct batch, words));
	return memory__replace(&buffer->file, memory, sizeof(*memory));
}

bool lane__disown(struct thread_buffer *buffer)
{
	struct shelter shelter;
	void *memory;

	shelter__enter(&shelter);
	if (self.has_shared_batch && !buffer->lane.is_mapped) {
		memory = memory__map_wiped_on_fork(sizeof(buffer->file));
		self.has_shared_batch =
			!memory || !memory__replace(&buffer->file, memory, sizeof(buffer->file));
	}
	shelter__leave(&shelter);
	return !self.has_shared_batch || buffer->lane.is_mapped;
}

static void vacate(struct thread_buffer *buffer)
{
	stage_thread(buffer);
	buffer->file.tid = 0;
}

/* Returns false if the batch could not be taken out of its file. */
static bool leave_folder(struct thread_buffer *buffer)
{
	struct lane *lane = &buffer->lane;
	struct folder_lane *memory;

	if (lane->is_mapped) {
		memory = memory__map_wiped_on_fork(sizeof(*memory));
		if (!memory)
			return false;
		vacate(buffer);
		if (!move_batch(buffer, memory)) {
			buffer->file.tid = gettid();
			return false;
		}
		self.has_shared_batch = false;
		/* Calls may have been ignored in between, so no task is to be paired across. */
		if (lane->move + 1 != __atomic_load_n(&folder_moves, __ATOMIC_RELAXED))
			self.earlier_events++;
	}
	if (lane->folder)
		folder__leave(lane->folder, lane->number);
	*lane = (struct lane){};
	return true;
}

/* A part can be read without those before it, so each says again who writes, and when. */
static void introduce(struct thread_buffer *buffer)
{
	stage_thread(buffer);
	stage_clock_point(buffer);
	buffer->file.name_version = 0;
}

static bool map_file(struct thread_buffer *buffer)
{
	struct lane *lane = &buffer->lane;
	struct folder_lane *file;

	if (folder__map_lane(lane->folder, lane->number, &file) || !move_batch(buffer, file))
		return false;
	lane->is_mapped = self.has_shared_batch = true;
	file = &buffer->file;
	if (!file->block.magic) {
		file->block.magic = FOLDER_BLOCK_MAGIC;
		folder__follow(lane->folder, file);
	}
	file->dropped = file->batch.header.dropped;
	file->sequence = self.earlier_events;
	in_program_order();
	file->tid = gettid();
	introduce(buffer);
	folder__count_loss(lane->folder, 0);
	return true;
}

static void join_folder(struct thread_buffer *buffer, u64 now)
{
	struct lane *lane = &buffer->lane;
	struct shelter shelter;

	shelter__enter(&shelter);
	if (leave_folder(buffer)) {
		lane->move = folder__join(&lane->folder, &lane->number);
		lane->is_missing = lane->folder ? !map_file(buffer) : gate__has_folder();
		lane->retry_at = now + RETRY_NS;
	}
	shelter__leave(&shelter);
}

static void follow_part(struct thread_buffer *buffer)
{
	struct shelter shelter;

	shelter__enter(&shelter);
	if (write_block(buffer)) {
		folder__follow(buffer->lane.folder, &buffer->file);
		introduce(buffer);
	}
	shelter__leave(&shelter);
}

void lane__begin_batch(struct thread_buffer *buffer)
{
	struct lane *lane = &buffer->lane;
	u64 now = read_clock(CLOCK_MONOTONIC);

	folder__settle(now);
	if (lane__is_stale(lane) ||
	    (lane->is_missing && now >= lane->retry_at && !folder__is_stopped(lane->folder)))
		join_folder(buffer, now);
	if (!lane->is_mapped || folder__is_stopped(lane->folder))
		return;
	if (folder__has_turned(lane->folder, buffer->file.part, now))
		follow_part(buffer);
	if (now >= buffer->file.next_point_at)
		stage_clock_point(buffer);
}

void lane__retire(struct thread_buffer *buffer)
{
	struct shelter shelter;

	if (!buffer->lane.folder)
		return;
	shelter__enter(&shelter);
	if (buffer->lane.is_mapped) {
		lane__save_batch(buffer);
		vacate(buffer);
		self.earlier_events += batch_fill_events(buffer->batch.header.fill);
	}
	folder__leave(buffer->lane.folder, buffer->lane.number);
	shelter__leave(&shelter);
}
