// SPDX-License-Identifier: BSD-3-Clause
#include "timeline/model/links.h"

#include "timeline/model/barriers.h"
#include "timeline/model/points.h"
#include "util/map.h"

/* Between one and two times as many things that have ended are remembered. */
#define ENDS_PER_GENERATION 32768
/* A relation may come before what it relates, so it waits behind this many others. */
#define MAX_WAITING 16384

struct waiting_link {
	struct link link;
	u64 keys[2];		      /* of `from` and `to`; 0 once that end is known */
	struct waiting_link *next[2]; /* that waits for the same key */
	bool is_shown;
};

struct links {
	struct map open;		 /* span nodes */
	struct map ended, ended_earlier; /* link ends */
	struct map awaited;		 /* waiting links */
	VEC(struct waiting_link *) waiting;
};

static u64 key_of(const struct process_node *process, const struct entity_id *id)
{
	const u64 words[] = { (uintptr_t)process, id->d1, id->d2, id->d3 };

	return hash_bytes(words, sizeof(words)) | 1;
}

struct links *links__new(void)
{
	return xcalloc(1, sizeof(struct links));
}

static void forget_all_but_open(struct links *links)
{
	vec_for_each(waiting, &links->waiting)
		free(*waiting);
	vec_free(&links->waiting);
	map__free(&links->awaited);
	map__free_values(&links->ended);
	map__free_values(&links->ended_earlier);
}

void links__free(struct links *links)
{
	forget_all_but_open(links);
	map__free(&links->open);
	free(links);
}

static struct link_end end_of_span(struct span_node *node)
{
	struct span *span = &node->span;

	return (struct link_end){ .id = span->id,
				  .serial = span->serial,
				  .label = span->label,
				  .thread = span->thread,
				  .span = span,
				  .time = span->start,
				  .is_shown = node->is_shown,
				  .is_thread_task = span->kind == SPAN_TASK && !span->track &&
						    !node->has_own_time };
}

static struct link_end find(const struct links *links, const struct process_node *process,
			    const struct entity_id *id)
{
	u64 key = key_of(process, id);
	struct span_node *open = map__get(&links->open, key);
	const struct link_end *ended =
		map__get(&links->ended, key) ?: map__get(&links->ended_earlier, key);

	/* A group may have taken the id of a task that stays open. */
	if (open && (!ended || ended->serial < open->span.serial))
		return end_of_span(open);
	return ended ? *ended : (struct link_end){ .id = *id };
}

struct link_end links__find(struct model *model, const struct thread_node *thread,
			    const struct entity_id *id)
{
	return find(model->links, thread->process, id);
}

struct span_node *links__open_span(struct model *model, const struct thread_node *thread,
				   const struct entity_id *id)
{
	return map__get(&model->links->open, key_of(thread->process, id));
}

static void show(struct model *model, const struct link *link)
{
	if (model->is_in_range)
		notify(&model->observers, link, link);
}

static void show_waiting(struct model *model, struct waiting_link *waiting)
{
	if (!waiting->is_shown && (waiting->link.kind != LINK_PARENT || waiting->link.from.serial))
		show(model, &waiting->link);
	waiting->is_shown = true;
}

static void flush_waiting(struct model *model)
{
	struct links *links = model->links;

	vec_for_each(waiting, &links->waiting) {
		show_waiting(model, *waiting);
		free(*waiting);
	}
	links->waiting.count = 0;
	map__free(&links->awaited);
}

void links__flush(struct model *model)
{
	flush_waiting(model);
	forget_all_but_open(model->links);
}

static void set_end(struct link_end *end, struct link_end found)
{
	found.label = end->label ?: found.label;
	*end = found;
}

static void arrive(struct model *model, u64 key, struct link_end end)
{
	struct waiting_link *waiting = map__remove(&model->links->awaited, key), *next;

	for (; waiting; waiting = next) {
		struct link_end *ends[] = { &waiting->link.from, &waiting->link.to };

		next = waiting->next[waiting->keys[0] != key];
		for (int i = 0; i < 2; i++) {
			if (waiting->keys[i] == key) {
				set_end(ends[i], end);
				waiting->keys[i] = 0;
			}
		}
		if (!waiting->keys[0] && !waiting->keys[1])
			show_waiting(model, waiting);
		/* It may have ended by the time that the other end comes. */
		ends[0]->span = ends[1]->span = NULL;
	}
}

static void remember(struct links *links, u64 key, const struct link_end *end)
{
	if (links->ended.count == ENDS_PER_GENERATION) {
		map__free_values(&links->ended_earlier);
		links->ended_earlier = links->ended;
		links->ended = (struct map){};
	}
	*(struct link_end *)map__get_or_make(&links->ended, key, sizeof(*end)) = *end;
}

/* Keeps a link until the ends that it lacks have come. */
static void await_ends(struct model *model, const struct process_node *process,
		       const struct link *link)
{
	struct links *links = model->links;
	struct waiting_link *waiting = xcalloc(1, sizeof(*waiting));
	struct link_end *ends[] = { &waiting->link.from, &waiting->link.to };

	if (links->waiting.count == MAX_WAITING)
		flush_waiting(model);
	waiting->link = *link;
	vec_push(&links->waiting, waiting);
	for (int i = 0; i < 2; i++) {
		ends[i]->span = NULL;
		waiting->keys[i] = ends[i]->serial ? 0 : key_of(process, &ends[i]->id);
		if (waiting->keys[i] && (!i || waiting->keys[1] != waiting->keys[0]))
			waiting->next[i] = map__put(&links->awaited, waiting->keys[i], waiting);
	}
}

/* As points__show decides. */
static bool is_shown(struct model *model, const struct point *point)
{
	return model->is_in_range && point->time >= model->range_start &&
	       label__is_selected(model, point->label) &&
	       thread_node_of(point->thread)->process->is_selected;
}

static void link_to_parent(struct model *model, struct span_node *child)
{
	struct span *span = &child->span;
	struct link link = { LINK_PARENT,
			     .from = find(model->links, child->process, &span->parent_id),
			     .to = end_of_span(child) };

	span->stands_for_group = link.from.is_group && span->label->name == link.from.label->name;
	if (span->stands_for_group && model->shows_teams)
		barriers__join_group(model, child, link.from.thread);
	if (link.from.serial)
		show(model, &link);
	/* A program that submits tasks after the fact may well submit the parent last. */
	else if (child->has_own_time && model->shows_links && model->is_in_range)
		await_ends(model, child->process, &link);
}

void links__begin_span(struct model *model, struct span_node *node)
{
	u64 key;

	if ((model->shows_links || model->shows_teams) && !entity_id_is_null(&node->span.parent_id))
		link_to_parent(model, node);
	if (entity_id_is_null(&node->span.id))
		return;
	key = key_of(node->process, &node->span.id);
	map__put(&model->links->open, key, node);
	if (model->links->awaited.count)
		arrive(model, key, end_of_span(node));
}

void links__end_span(struct model *model, struct span_node *node)
{
	struct links *links = model->links;
	struct link_end end = end_of_span(node);
	struct span_node *latest;
	u64 key;

	if (node->span.stands_for_group && model->shows_teams)
		barriers__leave_group(model, node);
	if (entity_id_is_null(&end.id))
		return;
	key = key_of(node->process, &end.id);
	latest = map__remove(&links->open, key);
	end.span = NULL;
	if (latest && latest != node)
		map__put(&links->open, key, latest);
	else if (model->shows_links && find(links, node->process, &end.id).serial < end.serial)
		remember(links, key, &end);
}

void links__show_point(struct model *model, struct point *point)
{
	const struct process_node *process = thread_node_of(point->thread)->process;
	struct link link = { LINK_PARENT, .to = { .id = point->id,
						  .serial = ++model->last_serial,
						  .label = point->label,
						  .thread = point->thread,
						  .time = point->time,
						  .is_group = point->kind == POINT_GROUP,
						  .is_shown = is_shown(model, point) } };

	point->serial = link.to.serial;
	points__show(model, point);
	if (!model->shows_links && !(model->shows_teams && link.to.is_group))
		return;
	if (!entity_id_is_null(&point->other_id))
		link.from = find(model->links, process, &point->other_id);
	if (link.from.serial)
		show(model, &link);
	if (entity_id_is_null(&point->id))
		return;
	remember(model->links, key_of(process, &point->id), &link.to);
	arrive(model, key_of(process, &point->id), link.to);
}

void links__add_relation(struct model *model, const struct point *relation)
{
	const struct process_node *process = thread_node_of(relation->thread)->process;
	struct link link = { LINK_RELATION, relation->detail, .from.label = relation->id_label,
			     .to.label = relation->other_label };
	struct link_end *ends[] = { &link.from, &link.to };

	if (!model->shows_links || !is_shown(model, relation))
		return;
	set_end(&link.from, relation->span ? end_of_span(span_node_of(relation->span))
					   : find(model->links, process, &relation->id));
	set_end(&link.to, find(model->links, process, &relation->other_id));
	for (int i = 0; i < 2; i++) {
		if (!ends[i]->serial) {
			ends[i]->thread = relation->thread;
			ends[i]->time = relation->time;
		}
	}
	if (link.from.serial && link.to.serial)
		show(model, &link);
	else
		await_ends(model, process, &link);
}

void links__forget_id(struct model *model, const struct thread_node *thread,
		      const struct entity_id *id)
{
	u64 key;

	if (!model->links->ended.count && !model->links->ended_earlier.count)
		return;
	key = key_of(thread->process, id);
	free(map__remove(&model->links->ended, key));
	free(map__remove(&model->links->ended_earlier, key));
}
