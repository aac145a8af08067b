// SPDX-License-Identifier: BSD-3-Clause
#include "collector/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/clock.h"
#include "collector/files.h"
#include "collector/folder_facts.h"
#include "collector/memory.h"
#include "collector/names.h"
#include "collector/settings.h"

/* A multiple of every page size, and of NAME_BLOCK_SIZE. */
#define NAME_WINDOW ((size_t)64 << 10)

struct folder {
	struct text path;
	u32 image;
	u32 users; /* threads that have joined, and 1 while it is the current one */
	bool is_stopped;
	struct folder_process *process; /* its own, or else that of an ancestor, or NULL */
	char *name_window;
	size_t saved_names;
	u32 part;
	u32 first_part_of_cut;
	u64 part_began;
	char cut[FOLDER_CUT_SIZE];
	u32 autocuts;
	u32 lane_count;
	bool lane_is_taken[MAX_LANES];
};

u32 folder_moves;

/* A fork wipes this, and keeps the rest. */
static struct {
	struct folder *folder;
	u64 uncounted_loss;
} * current;
static struct text prefix;
static char cut_name[FOLDER_CUT_SIZE];
static u64 moved_at;
/* Where a forked child counts its loss if it cannot make a file. */
static struct folder_process *latest_process;
/* The root that the path of that one's folder starts from. */
static struct stat latest_root;

static void path_in_cut(struct text *path, const struct folder *folder, const char *cut)
{
	path->length = 0;
	text__add(path, *cut ? "%s/" FOLDER_CUT_PREFIX "%s" : "%s%s", folder->path.bytes, cut);
}

static const char *part_path(struct text *path, const struct folder *folder, const char *cut,
			     u32 part)
{
	path_in_cut(path, folder, cut);
	text__add(path, "/%u.%u.part", folder->image, part);
	return path->bytes;
}

static const char *events_path(struct text *path, const struct folder *folder, const char *cut,
			       u32 part, u32 lane)
{
	path_in_cut(path, folder, cut);
	text__add(path, "/%u.%u.%u.events", folder->image, part, lane);
	return path->bytes;
}

static bool will_pass(int err)
{
	return err == -EMFILE || err == -ENFILE || err == -ENOMEM || err == -EINTR;
}

/* Stops the recording for any failure that is not a passing one. Returns `err`. */
static int check(struct folder *folder, int err)
{
	if (!err || will_pass(err) ||
	    __atomic_exchange_n(&folder->is_stopped, true, __ATOMIC_RELAXED))
		return err;
	say("recording to %s has stopped: %s", folder->path.bytes, error_text(err));
	if (folder->process && folder->process->pid == (u32)getpid()) {
		folder->process->error = -err;
		folder->process->stopped_at = clock__now();
	}
	return err;
}

bool folder__is_stopped(const struct folder *folder)
{
	return folder && load(folder->is_stopped);
}

bool folder__had_stopped_by(const struct folder *folder, u64 ticks)
{
	return folder__is_stopped(folder) && ticks >= load(folder->process->stopped_at);
}

u64 folder__age(const struct folder *folder, u64 now)
{
	return now - folder->process->started.monotonic;
}

void folder__count_loss(struct folder *folder, u64 events)
{
	struct folder_process *process = folder ? folder->process : NULL;
	u64 now;

	if (!process) {
		__atomic_fetch_add(&current->uncounted_loss, events, __ATOMIC_RELAXED);
		return;
	}
	if (load(current->uncounted_loss))
		events += __atomic_exchange_n(&current->uncounted_loss, 0, __ATOMIC_RELAXED);
	if (!events)
		return;
	now = read_clock(CLOCK_MONOTONIC);
	if (!load(process->first_loss))
		store(process->first_loss, now);
	store(process->last_loss, now);
	__atomic_fetch_add(&process->lost, events, __ATOMIC_RELAXED);
}

static int map_name_window(struct folder *folder)
{
	struct shelter shelter;
	struct text path = {};
	int err;

	shelter__enter(&shelter);
	text__add(&path, "%s/%u.names", folder->path.bytes, folder->image);
	err = check(folder, file__map(path.bytes, O_CREAT, folder->saved_names, NAME_WINDOW,
				      (void **)&folder->name_window));
	shelter__leave(&shelter);
	return err;
}

void folder__save_names(void)
{
	struct folder *folder = current ? current->folder : NULL;

	while (folder && folder->saved_names < name_table.size) {
		size_t offset = folder->saved_names % NAME_WINDOW;
		size_t size = name_table.size - folder->saved_names;
		const char *from =
			(const char *)(uintptr_t)name_table.entries + folder->saved_names;

		if (!folder->name_window && (folder__is_stopped(folder) || map_name_window(folder)))
			return;
		if (size > NAME_WINDOW - offset)
			size = NAME_WINDOW - offset;
		/* The first word goes last: until it is there, a reader sees the table's end. */
		memcpy(folder->name_window + offset + 8, from + 8, size - 8);
		__atomic_store_n((u64 *)(folder->name_window + offset), *(const u64 *)from,
				 __ATOMIC_RELEASE);
		folder->saved_names += size;
		if (offset + size == NAME_WINDOW) {
			memory__unmap(folder->name_window, NAME_WINDOW);
			folder->name_window = NULL;
		}
	}
}

/* Makes the file of a part that begins now, and ends the one before it. */
static int begin_part(struct folder *folder, u32 number, const char *cut)
{
	struct folder_part part = { .start = read_all_clocks() };
	struct text path;
	int err;

	path_in_cut(&path, folder, cut);
	err = *cut ? file__make_folder(&path) : 0;
	err = err
		      ?: file__write(part_path(&path, folder, cut, number), O_CREAT, 0, &part,
				     sizeof(part));
	if (err)
		return check(folder, err);
	if (number)
		file__write(part_path(&path, folder, folder->cut, number - 1), 0,
			    offsetof(struct folder_part, end), &part.start, sizeof(part.start));
	store(folder->part_began, part.start.monotonic);
	store(folder->part, number);
	return 0;
}

static void begin_cut(struct folder *folder, const char *cut)
{
	if (folder__is_stopped(folder) || begin_part(folder, folder->part + 1, cut))
		return;
	memcpy(folder->cut, cut, strlen(cut) + 1);
	folder->first_part_of_cut = folder->part;
	say("cut '%s' begins", cut);
}

static bool ring_is_due(const struct folder *folder, u64 now)
{
	u64 length = load(settings.ring_seconds) * NS_PER_S;

	return length && now >= load(folder->part_began) + length;
}

/* Keeps the part that has just ended, and removes the one before. */
static void turn_ring(struct folder *folder)
{
	u32 old = folder->part - 1;
	struct text path;

	if (begin_part(folder, folder->part + 1, folder->cut) ||
	    folder->part - folder->first_part_of_cut < 2)
		return;
	unlink(part_path(&path, folder, folder->cut, old));
	for (u32 lane = 0; lane < folder->lane_count; lane++)
		unlink(events_path(&path, folder, folder->cut, old, lane));
}

bool folder__has_turned(const struct folder *folder, u32 part, u64 now)
{
	return part != load(folder->part) || ring_is_due(folder, now);
}

void folder__follow(struct folder *folder, struct folder_lane *lane)
{
	if (!names__lock())
		return;
	if (ring_is_due(folder, read_clock(CLOCK_MONOTONIC)))
		turn_ring(folder);
	if (lane->part != folder->part)
		lane->file_size = 0;
	lane->part = folder->part;
	memcpy(lane->cut, folder->cut, sizeof(lane->cut));
	/* In case a lack of descriptors has held them up. */
	folder__save_names();
	names__unlock();
}

static void cut_if_large(struct folder *folder, const struct folder_lane *lane, struct text *name)
{
	if (!settings.autocut_bytes || lane->file_size < settings.autocut_bytes || !names__lock())
		return;
	if (lane->part == folder->part) {
		name->length = 0;
		text__add(name, "autocut#%u", folder->autocuts++);
		begin_cut(folder, name->bytes);
	}
	names__unlock();
}

int folder__write_block(struct folder *folder, u32 number, struct folder_lane *lane)
{
	struct folder_block *block = &lane->block;
	size_t size = offsetof(struct folder_block, words) + folder_block_words(block->fill) * 8UL;
	struct text path;
	int err;

	if (!folder_block_words(block->fill))
		return 0;
	err = file__write(events_path(&path, folder, lane->cut, lane->part, number), O_CREAT,
			  lane->file_size, block, size);
	/* The ring or the user has removed the part while this block waited. */
	if (lane->part != load(folder->part) &&
	    access(part_path(&path, folder, lane->cut, lane->part), F_OK) && errno == ENOENT &&
	    !access(folder->path.bytes, F_OK)) {
		unlink(events_path(&path, folder, lane->cut, lane->part, number));
		err = 0;
	}
	if (err)
		return check(folder, err);
	lane->file_size += size;
	block->fill = (u64)(folder_block_number(block->fill) + 1) << 32;
	cut_if_large(folder, lane, &path);
	return 0;
}

int folder__map_lane(struct folder *folder, u32 number, struct folder_lane **lane)
{
	struct text path = {};

	if (number == MAX_LANES || folder__is_stopped(folder))
		return -ENOSPC;
	text__add(&path, "%s/%u.%u.lane", folder->path.bytes, folder->image, number);
	return check(folder, file__map(path.bytes, O_CREAT, 0, sizeof(**lane), (void **)lane));
}

/* An exec, or a process that had this id before, has left files with lower numbers. */
static int make_process_file(struct folder *folder)
{
	struct text path;
	int err;

	for (;; folder->image++) {
		path.length = 0;
		text__add(&path, "%s/%u.process", folder->path.bytes, folder->image);
		err = file__map(path.bytes, O_CREAT | O_EXCL, 0, sizeof(*folder->process),
				(void **)&folder->process);
		if (err != -EEXIST)
			break;
	}
	if (!err) {
		folder_process__describe(folder->process);
		latest_process = folder->process;
		stat("/", &latest_root);
	}
	return err;
}

static void release(struct folder *folder)
{
	if (!folder || --folder->users)
		return;
	if (folder->name_window)
		memory__unmap(folder->name_window, NAME_WINDOW);
	if (folder->process && folder->process != latest_process)
		memory__unmap(folder->process, sizeof(*folder->process));
	memory__unmap(folder, sizeof(*folder));
}

static void add_folder_path(struct text *path, u32 pid)
{
	text__add(path, "%s%s-%u", prefix.bytes,
		  prefix.bytes[prefix.length - 1] == '/' ? "pid" : "", pid);
}

/* Under a new root the prefix may name another place, where no reader would look. */
static bool has_lost_sight_of_ancestor(void)
{
	struct text path = {};
	struct stat root;

	if (!latest_process || stat("/", &root) ||
	    (root.st_dev == latest_root.st_dev && root.st_ino == latest_root.st_ino))
		return false;
	add_folder_path(&path, latest_process->pid);
	return access(path.bytes, F_OK);
}

static int make_folder(struct folder *folder)
{
	if (has_lost_sight_of_ancestor())
		return -ENOENT;
	file__make_parents(&folder->path);
	return file__make_folder(&folder->path);
}

/* A folder that cannot be made is kept as a stopped one, so that nobody tries again. */
static void start(void)
{
	struct folder *folder = memory__map(sizeof(*folder));
	int err;

	if (!folder)
		return;
	folder->users = 1;
	add_folder_path(&folder->path, getpid());
	memcpy(folder->cut, cut_name, sizeof(cut_name));
	err = make_folder(folder) ?: make_process_file(folder);
	err = check(folder, err) ?: begin_part(folder, 0, folder->cut);
	if (will_pass(err)) {
		release(folder);
		return;
	}
	if (!folder->process)
		folder->process = latest_process;
	if (!err)
		say("recording to %s", folder->path.bytes);
	current->folder = folder;
	folder__save_names();
}

u32 folder__join(struct folder **joined, u32 *lane)
{
	struct folder *folder;
	const bool *vacant;
	u32 moves;

	*joined = NULL;
	if (!names__lock())
		return 0;
	if (!current->folder && prefix.length)
		start();
	folder = *joined = current->folder;
	moves = folder_moves;
	if (folder) {
		folder->users++;
		vacant = memchr(folder->lane_is_taken, false, MAX_LANES);
		*lane = vacant ? vacant - folder->lane_is_taken : MAX_LANES;
		if (vacant)
			folder->lane_is_taken[*lane] = true;
		if (vacant && *lane == folder->lane_count)
			folder->lane_count++;
	}
	names__unlock();
	return moves;
}

void folder__leave(struct folder *folder, u32 lane)
{
	if (!names__lock())
		return;
	if (lane < MAX_LANES)
		folder->lane_is_taken[lane] = false;
	release(folder);
	names__unlock();
}

static void note_end(const struct folder *folder)
{
	if (folder && folder->process && folder->process->pid == (u32)getpid())
		folder->process->ended = read_all_clocks();
}

static void move(const char *new_prefix)
{
	int err = 0;

	/* From here on the page goes with its folder. */
	latest_process = NULL;
	note_end(current->folder);
	release(current->folder);
	current->folder = NULL;
	prefix.length = 0;
	if (*new_prefix)
		err = text__set_path(&prefix, new_prefix);
	if (err) {
		say("cannot record to %s: %s", new_prefix, error_text(err));
		prefix.length = 0;
	}
	/* No batch is open yet when the variable is read. */
	if (name_table.size) {
		store(moved_at, read_clock(CLOCK_MONOTONIC));
		gate__set_detour(DETOUR_MOVED, true);
	}
	__atomic_store_n(&folder_moves, folder_moves + 1, __ATOMIC_RELEASE);
	store(gate.file_sink, prefix.length != 0);
}

void folder__move(const char *new_prefix)
{
	struct shelter shelter;

	shelter__enter(&shelter);
	if (names__lock()) {
		if (!current)
			current = memory__map_wiped_on_fork(sizeof(*current));
		if (current)
			move(new_prefix);
		names__unlock();
	}
	shelter__leave(&shelter);
}

void folder__settle(u64 now)
{
	if (!(gate__detours() & DETOUR_MOVED) || now < load(moved_at) + BATCH_MAX_AGE_NS ||
	    !names__lock())
		return;
	gate__set_detour(DETOUR_MOVED, now < moved_at + BATCH_MAX_AGE_NS);
	names__unlock();
}

void folder__cut(const char *name)
{
	struct shelter shelter;
	size_t i;

	shelter__enter(&shelter);
	if (names__lock()) {
		for (i = 0; name[i] && i < sizeof(cut_name) - 1; i++)
			cut_name[i] = (char)(name[i] == '/' || (u8)name[i] < ' ' ? '_' : name[i]);
		cut_name[i] = '\0';
		if (current && current->folder)
			begin_cut(current->folder, cut_name);
		names__unlock();
	}
	shelter__leave(&shelter);
}

/* Nothing is closed: events may still come, and the files are whole at every moment. */
__attribute__((destructor)) static void note_exit(void)
{
	if (!load(folder_moves) || !names__lock())
		return;
	note_end(current->folder);
	folder__count_loss(current->folder, 0);
	names__unlock();
}
