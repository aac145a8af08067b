// SPDX-License-Identifier: BSD-3-Clause
#include <fnmatch.h>
#include <stdarg.h>

#include "timeline/internal.h"

void names__init(struct names *names)
{
	names->empty = names__text(names, "", 0);
}

void names__deinit(struct names *names)
{
	map_for_each(entry, &names->images)
		image__free(entry->value);
	map__free(&names->images);
	map__free_values(&names->labels);
	map__free_values(&names->texts);
	vec_free(&names->label_indexes.free);
}

const char *names__text(struct names *names, const char *text, size_t limit)
{
	size_t length = strnlen(text, limit);
	u64 key = hash_bytes(text, length);
	struct text_node *node;

	for (; (node = map__get(&names->texts, key)); key++)
		if (!strncmp(node->text, text, length) && !node->text[length])
			return node->text;
	node = xmalloc(sizeof(*node) + length + 1);
	names->bytes += length + TEXT_COST;
	node->is_kept = false;
	memcpy(node->text, text, length);
	node->text[length] = '\0';
	map__put(&names->texts, key, node);
	return node->text;
}

const char *names__format(struct names *names, const char *format, ...)
{
	char text[NAME_MAX_LENGTH + 1];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return names__text(names, text, sizeof(text));
}

struct image *names__image(struct names *names, u32 pid, u32 number)
{
	return map__get_or_make(&names->images, (u64)pid << 32 | number, sizeof(struct image));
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
	*node = (struct label_node){ .label = { domain, name,
						indexes__take(&names->label_indexes) },
				     .is_selected = !glob || !fnmatch(glob, domain, 0) };
	names->bytes += LABEL_COST;
	map__put(&names->labels, key, node);
	return node;
}

const struct label_node *timeline__look_up_label(struct timeline *timeline,
						 const struct image *image, u32 domain, u32 name)
{
	u64 unnamed = timeline->summary.anomalies[ANOMALY_UNNAMED], ids = (u64)domain << 32 | name;
	const struct label_node *label =
		timeline__label(timeline, timeline__domain_of(timeline, image, domain),
				timeline__name_of(timeline, image, name));

	/* A name that is missing may still arrive. */
	if (unnamed == timeline->summary.anomalies[ANOMALY_UNNAMED])
		*names__cache_slot(&timeline->names, image, ids) =
			(struct label_cache_slot){ image, ids, label };
	return label;
}
