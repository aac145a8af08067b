// SPDX-License-Identifier: BSD-3-Clause
#include "util/map.h"

#include "util/vec.h"

#include <sys/auxv.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static u64 seed;

__attribute__((constructor)) static void seed_hashes(void)
{
	/* Hashed, because libc makes its stack guard of the same bytes. */
	seed = XXH3_64bits((const void *)getauxval(AT_RANDOM), 16);
}

u64 hash_bytes(const void *data, size_t size)
{
	return XXH3_64bits_withSeed(data, size, seed);
}

u64 lasting_hash(const void *data, size_t size)
{
	return XXH3_64bits(data, size);
}

static size_t home_slot(const struct map *map, u64 key)
{
	u64 mixed = (key ^ seed) * 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
	return mixed >> 32 & (map->capacity - 1);
}

/* The slot that holds the key, or the free one where it belongs. */
static struct map_entry *find_slot(const struct map *map, u64 key)
{
	size_t slot = home_slot(map, key);

	while (map->entries[slot].value && map->entries[slot].key != key)
		slot = (slot + 1) & (map->capacity - 1);
	return &map->entries[slot];
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = old.capacity ? old.capacity * 2 : 8;
	map->entries = xcalloc(map->capacity, sizeof(*map->entries));
	map_for_each(entry, &old)
		*find_slot(map, entry->key) = *entry;
	free(old.entries);
}

void *map__get(const struct map *map, u64 key)
{
	return map->count ? find_slot(map, key)->value : NULL;
}

void *map__put(struct map *map, u64 key, void *value)
{
	struct map_entry *entry;
	void *old;

	if (map->count * 4 >= map->capacity * 3)
		grow(map);
	entry = find_slot(map, key);
	old = entry->value;
	*entry = (struct map_entry){ key, value };
	map->count += !old;
	return old;
}

void *map__get_or_make(struct map *map, u64 key, size_t size)
{
	void *value = map__get(map, key);

	if (!value) {
		value = xcalloc(1, size);
		map__put(map, key, value);
	}
	return value;
}

void *map__remove(struct map *map, u64 key)
{
	size_t mask = map->capacity - 1, hole;
	void *old = map__get(map, key);

	if (!old)
		return NULL;
	hole = find_slot(map, key) - map->entries;
	/* Pull back each later entry that a search could no longer reach across the hole. */
	for (size_t slot = (hole + 1) & mask; map->entries[slot].value; slot = (slot + 1) & mask) {
		size_t home = home_slot(map, map->entries[slot].key);

		if (((slot - home) & mask) >= ((slot - hole) & mask)) {
			map->entries[hole] = map->entries[slot];
			hole = slot;
		}
	}
	map->entries[hole].value = NULL;
	map->count--;
	return old;
}

void map__filter(struct map *map, bool (*stays)(void *context, const struct map_entry *entry),
		 void *context)
{
	VEC(u64) gone = {};

	map_for_each(entry, map)
		if (!stays(context, entry))
			vec_push(&gone, entry->key);
	vec_for_each(key, &gone)
		map__remove(map, *key);
	vec_free(&gone);
}

void map__free(struct map *map)
{
	free(map->entries);
	*map = (struct map){};
}

void map__free_values(struct map *map)
{
	map_for_each(entry, map)
		free(entry->value);
	map__free(map);
}
