// SPDX-License-Identifier: BSD-3-Clause
#include <fnmatch.h>

#include "store/records.h"
#include "timeline/internal.h"

#define UNKNOWN_NAME "(unknown)"
#define DENSE_ID_SLACK 64

void names__init(struct names *names)
{
	names->empty = names__text(names, "", 0);
}

static void free_id_table(struct id_table *table)
{
	vec_free(&table->dense);
	map__free(&table->sparse);
}

void names__deinit(struct names *names)
{
	map_for_each(entry, &names->images) {
		struct image *image = entry->value;

		free_id_table(&image->domains);
		free_id_table(&image->others);
	}
	map__free_values(&names->images);
	map__free_values(&names->labels);
	map__free_values(&names->texts);
}

const char *names__text(struct names *names, const char *text, size_t limit)
{
	size_t length = strnlen(text, limit);
	u64 key = hash_bytes(text, length);
	char *known;

	for (; (known = map__get(&names->texts, key)); key++)
		if (!strncmp(known, text, length) && !known[length])
			return known;
	known = xmalloc(length + 1);
	memcpy(known, text, length);
	known[length] = '\0';
	map__put(&names->texts, key, known);
	return known;
}

struct image *names__image(struct names *names, u32 pid, u32 number)
{
	u64 key = (u64)pid << 32 | number;
	struct image *image = map__get(&names->images, key);

	if (!image) {
		image = xcalloc(1, sizeof(*image));
		map__put(&names->images, key, image);
	}
	return image;
}

static const char *find_id(const struct id_table *table, u32 id)
{
	if (id < table->dense.count && table->dense.items[id])
		return table->dense.items[id];
	return map__get(&table->sparse, id);
}

static void define(struct timeline *timeline, struct image *image, const struct name_entry *entry)
{
	struct id_table *table = entry->kind == NAME_DOMAIN ? &image->domains : &image->others;
	size_t room = (size_t)entry->words * 8 - sizeof(*entry);
	const char *text;

	/* A block can be sent twice. */
	if (!entry->id || entry->id >= NAME_ID_OVERFLOW || find_id(table, entry->id))
		return;
	text = names__text(&timeline->names, entry->text, MIN(room, NAME_MAX_LENGTH));
	if (entry->id < ++table->count * 2 + DENSE_ID_SLACK)
		*vec_at(&table->dense, entry->id) = text;
	else
		map__put(&table->sparse, entry->id, (void *)text);
	if (entry->flags & NAME_TRUNCATED)
		timeline->summary.anomalies[ANOMALY_TRUNCATED_NAME]++;
}

void timeline__define_names(struct timeline *timeline, const struct record_names *record)
{
	struct image *image = names__image(&timeline->names, record->pid, record->image);
	const u64 *at = record->entries, *end = (const u64 *)record + record->head.words;

	while (end - at >= (ptrdiff_t)sizeof(struct name_entry) / 8) {
		const struct name_entry *entry = (const struct name_entry *)at;

		if (!entry->words)
			return;
		if ((size_t)entry->words * 8 <= sizeof(*entry) || entry->words > end - at) {
			timeline->summary.anomalies[ANOMALY_MALFORMED]++;
			return;
		}
		define(timeline, image, entry);
		at += entry->words;
	}
}

static const char *resolve(struct timeline *timeline, const struct id_table *table, u32 id)
{
	const char *text = id ? find_id(table, id) : timeline->names.empty;

	if (text)
		return text;
	timeline->summary.anomalies[ANOMALY_UNNAMED]++;
	return names__text(&timeline->names, UNKNOWN_NAME, sizeof(UNKNOWN_NAME));
}

const char *timeline__name_of(struct timeline *timeline, const struct image *image, u32 id)
{
	return resolve(timeline, &image->others, id);
}

const struct label_node *timeline__label(struct timeline *timeline, const char *domain,
					 const char *name)
{
	const char *glob = timeline->filter.domain, *texts[] = { domain, name };
	struct names *names = &timeline->names;
	u64 key = hash_bytes(texts, sizeof(texts));
	struct label_node *node;

	for (; (node = map__get(&names->labels, key)); key++)
		if (node->label.domain == domain && node->label.name == name)
			return node;
	node = xmalloc(sizeof(*node));
	*node = (struct label_node){ .label = { domain, name, names->label_count++ },
				     .is_selected = !glob || !fnmatch(glob, domain, 0) };
	map__put(&names->labels, key, node);
	return node;
}

const struct label_node *timeline__look_up_label(struct timeline *timeline,
						 const struct image *image, u32 domain, u32 name)
{
	u64 unnamed = timeline->summary.anomalies[ANOMALY_UNNAMED], ids = (u64)domain << 32 | name;
	const struct label_node *label =
		timeline__label(timeline, resolve(timeline, &image->domains, domain),
				resolve(timeline, &image->others, name));

	/* A name that is missing may still arrive. */
	if (unnamed == timeline->summary.anomalies[ANOMALY_UNNAMED])
		*names__cache_slot(&timeline->names, image, ids) =
			(struct label_cache_slot){ image, ids, label };
	return label;
}
