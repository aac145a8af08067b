/* SPDX-License-Identifier: BSD-3-Clause */
/* A hash map from 64-bit keys to pointers. All zero is an empty one. */
#pragma once

#include "util/base.h"

struct map_entry {
	u64 key;
	void *value; /* NULL in a free slot */
};

struct map {
	struct map_entry *entries;
	size_t capacity;
	size_t count;
};

void *map__get(const struct map *map, u64 key);
/* `value` must not be NULL. Returns the value that it replaces, or NULL. */
void *map__put(struct map *map, u64 key, void *value);
/* Returns the value, which is `size` new zeroed bytes if there was none. */
void *map__get_or_make(struct map *map, u64 key, size_t size);
/* Returns the value that it removes, or NULL. */
void *map__remove(struct map *map, u64 key);
/* Removes the entries for which `stays` returns false. It may free their values. */
void map__filter(struct map *map, bool (*stays)(void *context, const struct map_entry *entry),
		 void *context);
void map__free(struct map *map);
/* Also calls free() on every value. */
void map__free_values(struct map *map);

/*
 * Makes a key of any bytes. The hash is seeded afresh in each run, so that no input can be built
 * to collide; for the same reason, sort whatever a walk over a map yields before showing it.
 */
u64 hash_bytes(const void *data, size_t size);
/* XXH3-64 with no seed, for what goes into a file and must be the same in every run. */
u64 lasting_hash(const void *data, size_t size);

/* The map must not change during the walk. */
#define map_for_each(entry, map)                                               \
	for (struct map_entry *entry = (map)->entries;                         \
	     (entry) && (entry) < (map)->entries + (map)->capacity; (entry)++) \
		if ((entry)->value)
