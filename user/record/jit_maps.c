// SPDX-License-Identifier: BSD-3-Clause
#include "record/jit_maps.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "symbols/symbol_file.h"
#include "util/file.h"
#include "wire/counter.h"

#define MAX_MAPS 256
#define MAX_BYTES (64U << 20)
/* A file that keeps growing takes no more than one part in this many of the time. */
#define PATIENCE 10

struct jit_map {
	int fd; /* kept, since the process may end before its last stacks are named */
	u64 size;
	u64 next_look;
	struct symbol_file *symbols;
};

void jit_maps__clear(struct jit_maps *maps)
{
	map_for_each(entry, &maps->by_space) {
		struct jit_map *map = entry->value;

		close_fd(&map->fd);
		symbol_file__free(map->symbols);
	}
	map__free_values(&maps->by_space);
	maps->bytes = 0;
}

/* The last number on a line of /proc/PID/status, or -1. */
static long last_number(const byte_vec *status, const char *key)
{
	char *at = status->count ? strstr((char *)status->items, key) : NULL;
	long number = -1;

	for (at = at ? at + strlen(key) : NULL; at && *at == '\t';)
		number = strtol(at + 1, &at, 10);
	return number;
}

/* The file is named by the id that the process knows. Anybody could have put it there. */
static int open_map(pid_t pid)
{
	char *path = xasprintf("/proc/%d/status", pid);
	byte_vec status = {};
	struct stat file;
	int fd;

	read_file_at(AT_FDCWD, path, 1 << 16, &status);
	free(path);
	path = xasprintf("/tmp/perf-%ld.map", last_number(&status, "\nNSpid:"));
	fd = procfs__open_path(pid, path);
	if (fd >= 0 && (fstat(fd, &file) || file.st_uid != last_number(&status, "\nUid:")))
		close_fd(&fd);
	vec_free(&status);
	free(path);
	return fd;
}

static void refresh(struct jit_maps *maps, struct jit_map *map, pid_t pid)
{
	u64 start = read_clock(CLOCK_MONOTONIC);
	struct stat file;
	ssize_t size;
	char *text;

	if (start < map->next_look)
		return;
	if (map->fd < 0)
		map->fd = open_map(pid);
	if (map->fd >= 0 && !fstat(map->fd, &file) &&
	    MIN((u64)file.st_size, MAX_BYTES) != map->size) {
		maps->bytes -= map->size;
		map->size = MIN((u64)file.st_size, MAX_BYTES);
		maps->bytes += map->size;
		text = xmalloc(map->size + 1);
		size = pread_fully(map->fd, text, map->size, 0);
		text[MAX(size, 0)] = '\0';
		symbol_file__free(map->symbols);
		map->symbols = symbol_file__parse(text, SYMBOLS_OF_JIT);
		free(text);
	}
	map->next_look = start + (read_clock(CLOCK_MONOTONIC) - start) * PATIENCE;
}

char *jit_maps__name_at(struct jit_maps *maps, const struct address_space *space, u64 address)
{
	struct jit_map *map = map__get(&maps->by_space, space->serial);

	if (!map) {
		if (maps->by_space.count >= MAX_MAPS || maps->bytes > MAX_BYTES)
			jit_maps__clear(maps);
		map = xmemdup(&(struct jit_map){ .fd = -1 }, sizeof(*map));
		map__put(&maps->by_space, space->serial, map);
	}
	refresh(maps, map, space->pid);
	return map->symbols ? symbol_file__name_at(map->symbols, address) : NULL;
}
