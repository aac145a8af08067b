// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/paths.h"

#include "timeline/model/names.h"
#include "timeline/model/nodes.h"
#include "util/map.h"

#define MAX_PATHS (1U << 17)

struct paths {
	struct map by_parts;
	VEC(struct span_node *) unnamed; /* scratch */
};

struct paths *paths__new(void)
{
	return xcalloc(1, sizeof(struct paths));
}

void paths__free(struct paths *paths)
{
	map__free_values(&paths->by_parts);
	vec_free(&paths->unnamed);
	free(paths);
}

static u64 key_of(const struct task_path *parent, const struct label *label)
{
	return (parent ? parent->index + 1ULL : 0) << 32 | label->index;
}

static const struct task_path *extend(struct model *model, const struct task_path *parent,
				      const struct label *label)
{
	struct map *known = &model->paths->by_parts;
	struct task_path *path = map__get(known, key_of(parent, label));

	if (path)
		return path;
	if (parent && known->count >= MAX_PATHS) {
		model->summary.cut_paths++;
		parent = NULL;
	}
	path = map__get_or_make(known, key_of(parent, label), sizeof(*path));
	if (!path->label)
		*path = (struct task_path){ label, parent, parent ? parent->depth + 1 : 0,
					    known->count - 1, label__is_selected(model, label) };
	return path;
}

const struct task_path *span__path(const struct span *span)
{
	const struct task_path *path;
	struct model *model;
	struct paths *paths;

	if (!span || span_node_of(span)->path)
		return span ? span_node_of(span)->path : NULL;
	model = span_node_of(span)->process->model;
	paths = model->paths;
	for (; span && !span_node_of(span)->path; span = span->parent)
		vec_push(&paths->unnamed, span_node_of(span));
	path = span ? span_node_of(span)->path : NULL;
	while (paths->unnamed.count) {
		struct span_node *node = paths->unnamed.items[--paths->unnamed.count];

		path = node->path = extend(model, path, node->span.label);
	}
	return path;
}
