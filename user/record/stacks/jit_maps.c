// SPDX-License-Identifier: BSD-3-Clause
/*
 * A name may come after its code has run: the JVM writes its map on request or as it exits. So a
 * frame without a name gets an id of its own, which can be defined again.
 */
#include "record/stacks/jit_maps.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <sys/stat.h>

#include "symbols/jit_dump.h"
#include "symbols/symbol_file.h"
#include "util/file.h"
#include "wire/counter.h"

/* Each holds up to three descriptors. */
#define MAX_MAPS 128
#define MAX_BYTES (64U << 20)
/* What a frame that waits for its name takes in memory. */
#define UNNAMED_BYTES 64
/* A file that keeps growing takes no more than one part in this many of the time. */
#define PATIENCE 10
#define REVIEW_PERIOD NS_PER_S
/* Files' times are coarse, and so is a process's start. */
#define CLOCK_SLACK_S 2
#define START_TIME_FIELD 22

struct jit_map {
	pid_t pid;
	bool has_ended; /* and its files have been read for the last time */
	/* What it takes to find the map even after the process, and its container, has ended. */
	int tmp;
	long inner_pid, user;
	time_t started;

	int map_fd, dump_fd;
	u64 map_size;
	struct jit_dump dump;
	u64 next_look;
	struct symbol_file *symbols;
	bool is_python;
	struct map unnamed; /* frames' ids, by address */
};

static void close_files(struct jit_map *map)
{
	close_fd(&map->tmp);
	close_fd(&map->map_fd);
	close_fd(&map->dump_fd);
}

static void free_map(struct jit_map *map)
{
	close_files(map);
	jit_dump__deinit(&map->dump);
	symbol_file__free(map->symbols);
	map__free(&map->unnamed);
}

void jit_maps__clear(struct jit_maps *maps)
{
	map_for_each(entry, &maps->by_space)
		free_map(entry->value);
	map__free_values(&maps->by_space);
	maps->bytes = 0;
}

static char *read_proc_file(pid_t pid, const char *name)
{
	char *path = xasprintf("/proc/%d/%s", pid, name);
	byte_vec text = {};

	read_file_at(AT_FDCWD, path, 1 << 16, &text);
	free(path);
	return (char *)text.items;
}

/* The last number on a line of /proc/PID/status, or -1. */
static long last_number(char *status, const char *key)
{
	char *at = strstr(status, key);
	long number = -1;

	for (at = at ? at + strlen(key) : NULL; at && *at == '\t';)
		number = strtol(at + 1, &at, 10);
	return number;
}

static time_t start_of(pid_t pid)
{
	char *stat = read_proc_file(pid, "stat"), *at = strrchr(stat, ')');
	u64 boot = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME), ticks;

	for (int field = 2; at && field < START_TIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	ticks = at ? strtoull(at, NULL, 10) : 0;
	free(stat);
	return (time_t)(boot / NS_PER_S + ticks / sysconf(_SC_CLK_TCK));
}

static struct jit_map *new_map(pid_t pid)
{
	char *status = read_proc_file(pid, "status"), *tmp = xasprintf("/proc/%d/root/tmp", pid);
	struct jit_map map = { .pid = pid,
			       .tmp = open(tmp, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
			       .inner_pid = last_number(status, "\nNSpid:"),
			       .user = last_number(status, "\nUid:"),
			       .started = start_of(pid),
			       .map_fd = -1,
			       .dump_fd = -1 };

	free(status);
	free(tmp);
	return xmemdup(&map, sizeof(map));
}

/* Anybody could have put the file there, and so could an earlier process with the same id. */
static int keep_if_own(const struct jit_map *map, int fd)
{
	struct stat file;

	if (fd >= 0 && (fstat(fd, &file) || file.st_uid != map->user ||
			file.st_mtime + CLOCK_SLACK_S < map->started))
		close_fd(&fd);
	return fd;
}

/* A compiler maps its dump as if it were code, so that perf hears of it. */
static void open_files(struct jit_map *map, const struct address_space *space)
{
	char path[48];

	snprintf(path, sizeof(path), "/tmp/perf-%ld.map", map->inner_pid);
	if (map->map_fd < 0)
		map->map_fd = keep_if_own(
			map, map->tmp < 0 ? procfs__open_path(map->pid, path)
					  : procfs__open_in_root(map->tmp, basename(path)));
	if (!space)
		return;
	vec_for_each(range, &space->ranges)
		if (map->dump_fd < 0 && !fnmatch("*/jit-*.dump", range->mapping.path, 0))
			map->dump_fd =
				keep_if_own(map, procfs__open_path(map->pid, range->mapping.path));
}

static void parse_files(struct jit_map *map)
{
	char *text = xmalloc(map->map_size + map->dump.lines.count + 1), *end;
	ssize_t size = pread_fully(map->map_fd, text, map->map_size, 0);

	/* The map's last line may be unfinished. */
	end = memrchr(text, '\n', MAX(size, 0));
	end = end ? end + 1 : text;
	if (map->dump.lines.count)
		end = mempcpy(end, map->dump.lines.items, map->dump.lines.count);
	*end = '\0';
	map->is_python = strstr(text, " py::");
	symbol_file__free(map->symbols);
	map->symbols = symbol_file__parse(text, SYMBOLS_OF_JIT);
	free(text);
}

/* `space` may be NULL. */
static void refresh(struct jit_maps *maps, struct jit_map *map, const struct address_space *space)
{
	u64 start = read_clock(CLOCK_MONOTONIC), map_size = map->map_size;
	size_t dump_size = map->dump.lines.count;
	struct stat file;

	if (map->has_ended || start < map->next_look)
		return;
	open_files(map, space);
	if (map->map_fd >= 0 && !fstat(map->map_fd, &file))
		map->map_size = MIN((u64)file.st_size, MAX_BYTES);
	if (map->dump_fd >= 0)
		jit_dump__read(&map->dump, map->dump_fd, MAX_BYTES);
	if (map->map_size != map_size || map->dump.lines.count != dump_size) {
		maps->bytes += map->map_size - map_size + map->dump.lines.count - dump_size;
		parse_files(map);
	}
	map->next_look = start + (read_clock(CLOCK_MONOTONIC) - start) * PATIENCE;
}

/* Returns its id, which is `id` unless that is 0; or 0 if the address has no name. */
static u32 define_named(struct jit_maps *maps, const struct jit_map *map, u64 address, u32 id)
{
	char *name = map->symbols ? symbol_file__name_at(map->symbols, address) : NULL;
	const struct frame_facts facts = { .function = name, .module = "[jit]" };

	if (!name)
		return 0;
	id = id ? stack_writer__define_frame(maps->writer, id, &facts)
		: stack_writer__find_frame(maps->writer, &facts);
	free(name);
	return id;
}

static u32 define_unnamed(struct jit_maps *maps, struct jit_map *map, u64 address)
{
	u32 id = (uintptr_t)map__get(&map->unnamed, address);
	char name[32];

	/* Those who keep only the latest definitions may have dropped an older one. */
	if (id && maps->writer->last_frame - id < STACK_WRITER_MEMORY)
		return id;
	snprintf(name, sizeof(name), "[anon]+0x%" PRIx64, (uint64_t)address);
	id = stack_writer__define_frame(
		maps->writer, 0,
		&(struct frame_facts){ .function = name, .module = "[anon]", .address = address });
	map__put(&map->unnamed, address, (void *)(uintptr_t)id);
	maps->bytes += UNNAMED_BYTES;
	return id;
}

static void name_late(struct jit_maps *maps, struct jit_map *map)
{
	struct map left = {};

	refresh(maps, map, NULL);
	if (!map->symbols)
		return;
	map_for_each(entry, &map->unnamed) {
		if (define_named(maps, map, entry->key, (uintptr_t)entry->value))
			maps->bytes -= UNNAMED_BYTES;
		else
			map__put(&left, entry->key, entry->value);
	}
	map__free(&map->unnamed);
	map->unnamed = left;
}

void jit_maps__name_late(struct jit_maps *maps, bool is_last_chance)
{
	u64 start = read_clock(CLOCK_MONOTONIC);

	if (!is_last_chance && start < maps->next_review)
		return;
	map_for_each(entry, &maps->by_space) {
		struct jit_map *map = entry->value;
		bool is_gone;

		if (map->has_ended)
			continue;
		is_gone = kill(map->pid, 0) && errno == ESRCH;
		if (is_last_chance || is_gone)
			map->next_look = 0;
		if (map->unnamed.count || is_gone)
			name_late(maps, map);
		/* They would keep a file system busy. */
		if (is_gone)
			close_files(map);
		map->has_ended = is_gone;
	}
	maps->next_review =
		start + REVIEW_PERIOD + (read_clock(CLOCK_MONOTONIC) - start) * PATIENCE;
}

struct jit_site jit_maps__find(struct jit_maps *maps, const struct address_space *space,
			       u64 address)
{
	struct jit_map *map = map__get(&maps->by_space, space->serial);
	u32 frame;

	if (maps->bytes > 3 * MAX_BYTES || (!map && maps->by_space.count >= MAX_MAPS)) {
		jit_maps__name_late(maps, true);
		jit_maps__clear(maps);
		map = NULL;
	}
	if (!map) {
		map = new_map(space->pid);
		map__put(&maps->by_space, space->serial, map);
	}
	refresh(maps, map, space);
	frame = define_named(maps, map, address, 0) ?: define_unnamed(maps, map, address);
	return (struct jit_site){ frame, map->is_python };
}
