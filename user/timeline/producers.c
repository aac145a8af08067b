// SPDX-License-Identifier: BSD-3-Clause
/* Better names for what well-known libraries emit. */
#include "timeline/events.h"

#define OPENMP_MARK "$omp$"
#define MAX_FLOW_NODES 1048576

/* A TBB flow graph names each task "body"; the node that is the body's parent has the name. */
struct flow_node {
	u64 parent; /* its key */
	const char *name;
};

static u64 key_of(const struct entity_id *id)
{
	return hash_bytes(id, sizeof(*id));
}

static struct flow_node *flow_node_of(const struct long_event *event)
{
	struct map *nodes = &event->image->flow_nodes;

	if (strncmp(event->edge.label->label.domain, "tbb", 3) != 0 ||
	    nodes->count >= MAX_FLOW_NODES)
		return NULL;
	return map__get_or_make(nodes, key_of(&event->edge.id), sizeof(struct flow_node));
}

void producers__note_relation(const struct long_event *event)
{
	struct flow_node *node = event->detail == RELATION_CHILD_OF ? flow_node_of(event) : NULL;

	if (node)
		node->parent = key_of(&event->edge.parent_id);
}

void producers__note_text(struct timeline *timeline, const struct long_event *event)
{
	struct flow_node *node = strcmp(event->edge.label->label.name, "object_name") == 0
					 ? flow_node_of(event)
					 : NULL;

	if (node)
		node->name = names__text(&timeline->names, event->payload, event->size);
}

const struct label_node *producers__task_label(struct timeline *timeline,
					       const struct long_event *event)
{
	const struct label_node *label = event->edge.label;
	const struct map *nodes = &event->image->flow_nodes;
	const struct flow_node *node;

	if (!nodes->count || strcmp(label->label.name, "body") != 0)
		return label;
	node = map__get(nodes, key_of(&event->edge.id));
	node = node ? map__get(nodes, node->parent) : NULL;
	return node && node->name ? timeline__label(timeline, label->label.domain, node->name)
				  : label;
}

bool producers__is_openmp(const struct label *label)
{
	return strstr(label->domain, OPENMP_MARK);
}

/* FUNCTION$omp$KIND[:THREADS]@PATH:LINE[:COLUMN] becomes "FUNCTION KIND FILE:LINE". */
static const char *name_openmp_frame(struct names *names, const char *domain)
{
	const char *mark = strstr(domain, OPENMP_MARK), *kind = mark + strlen(OPENMP_MARK);
	const char *place = strchr(kind, '@'), *file = place ? basename(place + 1) : "";
	size_t length = strcspn(file, ":");

	if (file[length])
		length += 1 + strcspn(file + length + 1, ":");
	return names__format(names, "%.*s %.*s%s%.*s", (int)(mark - domain), domain,
			     (int)strcspn(kind, ":@"), kind, length ? " " : "", (int)length, file);
}

const struct label_node *producers__unnamed_label(struct timeline *timeline,
						  const struct label_node *unnamed)
{
	const char *domain = unnamed->label.domain;

	if (!unnamed->stand_in)
		((struct label_node *)unnamed)->stand_in =
			timeline__label(timeline, domain,
					producers__is_openmp(&unnamed->label)
						? name_openmp_frame(&timeline->names, domain)
						: domain);
	return unnamed->stand_in;
}
