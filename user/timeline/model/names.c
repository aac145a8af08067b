// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/names.h"

#include <fnmatch.h>
#include <stdarg.h>

#include "timeline/model/indexes.h"
#include "util/map.h"
#include "wire/batch.h"

struct text_node {
	bool is_kept;
	char text[];
};

struct names {
	struct map texts;  /* by hash */
	struct map labels; /* by hash of the two texts' addresses */
	struct indexes label_indexes;
	struct text_node *empty;
};

struct names *names__new(void)
{
	struct names *names = xcalloc(1, sizeof(*names));

	names->empty = xcalloc(1, sizeof(*names->empty) + 1);
	return names;
}

void names__free(struct names *names)
{
	map__free_values(&names->labels);
	map__free_values(&names->texts);
	vec_free(&names->label_indexes.free);
	free(names->empty);
	free(names);
}

const char *names__empty(const struct model *model)
{
	return model->names->empty->text;
}

const char *names__text(struct model *model, const char *text, size_t limit)
{
	size_t length = strnlen(text, limit);
	u64 key = hash_bytes(text, length);
	struct text_node *node;

	if (!length)
		return names__empty(model);
	for (; (node = map__get(&model->names->texts, key)); key++)
		if (!strncmp(node->text, text, length) && !node->text[length])
			return node->text;
	node = xmalloc(sizeof(*node) + length + 1);
	model->budget.name_bytes += length + TEXT_COST;
	node->is_kept = false;
	memcpy(node->text, text, length);
	node->text[length] = '\0';
	map__put(&model->names->texts, key, node);
	return node->text;
}

const char *names__format(struct model *model, const char *format, ...)
{
	char text[NAME_MAX_LENGTH + 1];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return names__text(model, text, sizeof(text));
}

const struct label *names__label(struct model *model, const char *domain, const char *name)
{
	const char *glob = model->filter.domain, *texts[] = { domain, name };
	struct names *names = model->names;
	u64 key = hash_bytes(texts, sizeof(texts));
	struct label_node *node;

	for (; (node = map__get(&names->labels, key)); key++)
		if (node->label.domain == domain && node->label.name == name)
			return &node->label;
	node = xmalloc(sizeof(*node));
	*node = (struct label_node){ .label = { domain, name,
						indexes__take(&names->label_indexes) },
				     .is_selected = !glob || !fnmatch(glob, domain, 0) };
	model->budget.name_bytes += LABEL_COST;
	map__put(&names->labels, key, node);
	return &node->label;
}

size_t names__count(const struct names *names)
{
	return names->texts.count + names->labels.count;
}

void timeline__keep_name(const char *name)
{
	if (name)
		container_of(name, struct text_node, text)->is_kept = true;
}

void timeline__keep_label(const struct label *label)
{
	if (!label)
		return;
	container_of(label, struct label_node, label)->is_kept = true;
	timeline__keep_name(label->domain);
	timeline__keep_name(label->name);
}

static bool sweep_label(void *context, const struct map_entry *entry)
{
	struct label_node *node = entry->value;
	struct names *names = context;

	if (!node->is_kept) {
		indexes__give_back(&names->label_indexes, node->label.index);
		free(node);
		return false;
	}
	node->is_kept = false;
	return true;
}

static bool sweep_text(void *context, const struct map_entry *entry)
{
	struct text_node *node = entry->value;

	if (!node->is_kept) {
		free(node);
		return false;
	}
	node->is_kept = false;
	return true;
}

void names__sweep(struct names *names)
{
	map__filter(&names->labels, sweep_label, names);
	map__filter(&names->texts, sweep_text, NULL);
}
